//! The browser hangs, dies, is interrupted or is missing.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use mannerly_testkit::{Daemon, Server, eventually};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::*;
use crate::support::Run;

/// A crawl whose browser keeps its profile in `temp`.
fn crawl(mannerly: &Mannerly, site: &Server, temp: &Path) -> Command {
    let mut command = mannerly.command(&["crawl", &site.url("/"), "--render"]);
    command.env("TMPDIR", temp);
    command
}

/// The processes of that crawl's browser, with their command lines, which name the profile.
fn browser_processes(temp: &Path) -> Vec<(Pid, String)> {
    let mut processes = Vec::new();
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let id = entry.file_name().to_string_lossy().parse().ok().and_then(Pid::from_raw);
        let command = fs::read_to_string(entry.path().join("cmdline")).unwrap_or_default();
        if let Some(id) = id
            && command.contains(&format!("={}/", temp.display()))
        {
            processes.push((id, command));
        }
    }
    processes
}

fn kill(temp: &Path, is_chosen: impl Fn(&str) -> bool) {
    for (id, command) in browser_processes(temp) {
        if is_chosen(&command) {
            // It may have ended by itself.
            let _ = kill_process(id, Signal::KILL);
        }
    }
}

#[track_caller]
fn assert_nothing_is_left(temp: &Path) {
    eventually("the browser to end", || browser_processes(temp).is_empty().then_some(()));
    let files: Vec<_> = fs::read_dir(temp).unwrap().collect();
    assert!(files.is_empty(), "{files:?}");
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_page_that_hangs_or_kills_its_tab_or_the_browser_costs_only_itself() {
    let (mannerly, temp) = (Mannerly::new(), TempDir::new().unwrap());
    let profiles = temp.path().to_owned();
    let site = Server::start(move |request| match request.target.as_str() {
        "/" => shell_with_links(&["/1", "/tab", "/2", "/browser", "/3", "/4"]),
        "/4" => shell("draw('/4', '<a href=/loop>1</a> <a href=/5>2</a>')"),
        "/1" | "/2" | "/3" | "/5" => shell("setTimeout(() => draw(location.pathname), 300)"),
        "/loop" => shell("for (;;);"),
        // A POST is sent again on each try, so these are deadly every time.
        "/tab" | "/browser" => shell("fetch('/kill' + location.pathname, {method: 'POST'})"),
        "/kill/tab" => {
            kill(&profiles, |command| command.contains("--type=renderer"));
            Reply::status(204)
        }
        "/kill/browser" => {
            kill(&profiles, |command| !command.contains("--type="));
            Reply::status(204)
        }
        _ => Reply::status(404),
    });
    Run::of(&mut crawl(&mannerly, &site, temp.path())).exits(0);

    let origin = site.url("");
    assert_eq!(
        pages(&mannerly, &origin),
        [
            "/ ok Home",
            "/1 ok /1",
            "/2 ok /2",
            "/3 ok /3",
            "/4 ok /4",
            "/5 ok /5",
            "/browser failed Loading",
            "/loop failed Loading",
            "/tab failed Loading",
        ]
    );
    assert_eq!(
        findings(&mannerly, &origin),
        ["unverified / /browser", "unverified / /tab", "unverified /4 /loop"]
    );
    assert_nothing_is_left(temp.path());
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_page_that_hangs_after_it_was_read_does_not_cost_the_next_in_its_tab() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => shell("draw('Home', '<a href=/next>1</a>'); onpagehide = () => { for (;;); }"),
        "/next" => shell("draw('Next')"),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &site.url("/"), "--render"]);
    assert_eq!(pages(&mannerly, &site.url("")), ["/ ok Home", "/next ok Next"]);
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn ctrl_c_ends_the_browser_and_a_resumption_renders_the_rest() {
    // Its path is too long for a socket.
    let (mannerly, temp) = (Mannerly::new(), TempDir::with_prefix("long".repeat(30)).unwrap());
    let mut is_first = true;
    let site = Server::start(move |request| match request.target.as_str() {
        "/" => shell_with_links(&["/waiting"]),
        "/waiting" => shell("fetch('/api').then(() => draw('Waited'))"),
        "/api" if std::mem::take(&mut is_first) => {
            Reply::status(200).after(Duration::from_secs(600))
        }
        "/api" => Reply::status(200),
        _ => Reply::status(404),
    });
    let mut daemon = Daemon::start(crawl(&mannerly, &site, temp.path()).stdout(Stdio::null()));
    eventually("the page's request", || (site.hits("/api") > 0).then_some(()));
    assert!(!browser_processes(temp.path()).is_empty());
    daemon.signal(Signal::INT);
    assert_eq!(daemon.wait().code(), Some(130));
    assert_nothing_is_left(temp.path());

    mannerly.json(&["crawls", "resume", "last"]);
    assert_eq!(pages(&mannerly, &site.url("")), ["/ ok Home", "/waiting ok Waited"]);
}

#[test]
fn without_chromium_the_error_says_how_to_get_it() {
    let (mannerly, empty) = (Mannerly::new(), TempDir::new().unwrap());
    let site = Server::start(|_| Reply::status(404));
    let run = Run::of(crawl(&mannerly, &site, empty.path()).env("PATH", empty.path()));
    run.fails(1, "install chromium");
    assert_eq!(site.targets(), [""; 0]);
}
