use std::process::{Command, Stdio};
use std::time::Duration;

use mannerly_testkit::{Daemon, Server, eventually};
use rustix::process::Signal;

use super::*;
use crate::support::Run;

const PAGES: u64 = 400;

/// Pages that link across each other, so that most can be reached by ways of several lengths.
fn tangled_site() -> Server {
    Server::start(|request| {
        let Ok(page) = request.target[1..].parse::<u64>() else { return Reply::status(404) };
        let reply = match page % 20 {
            7 => Reply::status(404),
            13 => Reply::redirect(301, &format!("/{}", page + 1)),
            _ => links([page + 1, page * 3, page * 7 + 2].map(|next| format!("/{}", next % PAGES))),
        };
        reply.after(Duration::from_millis(page % 5 * 10))
    })
}

fn inventory(mannerly: &Mannerly, crawl: &str) -> Vec<String> {
    let fields = ["url", "status", "http_status", "depth", "redirects_to"];
    let line = |page: Value| fields.map(|field| page[field].to_string()).join(" ");
    pages(mannerly, crawl).into_values().map(line).collect()
}

/// Runs a command until the site has had so many more requests.
fn running(mannerly: &Mannerly, args: &[&str], site: &Server, requests: usize) -> Daemon {
    let until = site.targets().len() + requests;
    let daemon = Daemon::start(mannerly.command(args).stdout(Stdio::null()));
    eventually("requests", || (site.targets().len() >= until).then_some(()));
    daemon
}

#[test]
fn a_crawl_that_is_killed_again_and_again_ends_like_an_unbroken_one() {
    let (site, mannerly) = (tangled_site(), Mannerly::new());
    let crawl = ["crawl", &site.url("/0"), "--connections", "4"];
    mannerly.json(&crawl);

    let mut random = fastrand::Rng::with_seed(1);
    for kill in 0..5 {
        let args = if kill == 0 { &crawl[..] } else { &["crawls", "resume", "2"] };
        let mut daemon = running(&mannerly, args, &site, random.usize(1..50));
        daemon.signal(Signal::KILL);
        daemon.wait();
        eventually("its claim to fall free", || {
            (mannerly.json(&["crawls", "show", "2"])["state"] != "running").then_some(())
        });
    }
    let written = pages(&mannerly, "2");
    let before = site.targets().len();
    assert_eq!(mannerly.json(&["crawls", "resume", "2"])["state"], "finished");

    assert_eq!(inventory(&mannerly, "2"), inventory(&mannerly, "1"));
    assert_eq!(mannerly.json(&["crawls", "diff", "1", "2"]), Value::Array(Vec::new()));
    let is_new =
        |target: &String| written.get(target).is_none_or(|page| page["status"] == "pending");
    assert!(
        written.values().any(|page| page["status"] == "ok")
            && site.targets()[before..].iter().all(is_new)
    );
}

#[test]
fn ctrl_c_keeps_the_work_done() {
    let (site, mannerly) = (tangled_site(), Mannerly::new());
    let crawl = ["crawl", &site.url("/0"), "--max-rate", "20"];
    let mut daemon = running(&mannerly, &crawl, &site, 10);
    mannerly.run(&["crawls", "resume", "1"]).fails(1, "is running");
    daemon.signal(Signal::INT);
    assert_eq!(daemon.wait().code(), Some(130));

    let crawl = mannerly.json(&["crawls", "show", "1"]);
    assert_eq!(crawl["state"], "interrupted");
    assert!(crawl["pages"]["ok"].as_u64() > Some(3) && crawl["pages"]["pending"] != 0, "{crawl}");
}

fn site_that_asks_for_a_pause() -> Server {
    let mut refused = false;
    Server::start(move |request| match request.target.as_str() {
        "/" => links(["/a"]),
        "/a" if !std::mem::replace(&mut refused, true) => {
            Reply::status(429).header("retry-after", "3600")
        }
        _ => Reply::html(""),
    })
}

#[test]
fn without_a_terminal_a_wait_is_logged_with_when_to_resume() {
    let site = site_that_asks_for_a_pause();
    let run = Mannerly::new().run(&["crawl", &site.url("/"), "--max-retry-after", "3s"]).exits(0);
    assert!(
        run.stderr.contains("waiting until") && run.stderr.contains("resume it after"),
        "{run:?}"
    );
}

#[test]
#[ignore = "needs script; run scripts/test"]
fn on_a_terminal_one_line_shows_the_progress_and_why_it_waits() {
    let site = site_that_asks_for_a_pause();
    let mannerly = Mannerly::new();
    let crawl = mannerly.command(&[]);
    let line = format!(
        "stty cols 400 rows 50; \"$MANNERLY\" crawl {} --max-retry-after 3s",
        site.url("/")
    );
    let mut script = Command::new("script");
    script
        .args(["-qec", &line, "/dev/null"])
        .env("MANNERLY", crawl.get_program())
        .env("TERM", "xterm");
    script.envs(crawl.get_envs().filter_map(|(name, value)| Some((name, value?))));

    let screen = Run::of(&mut script).exits(0).stdout;
    assert!(screen.contains("1 of 2 pages, 4 of 8 connections, "), "{screen}");
    assert!(screen.contains("/s, waiting until ") && screen.contains("rate limit"), "{screen}");
}
