use std::process::Stdio;

use mannerly_testkit::{Daemon, Server, eventually};

use super::*;

#[test]
fn a_domain_and_its_subdomains_get_no_request_until_the_optout_is_removed() {
    let (mannerly, server) = (Mannerly::new(), Server::start(|_| feed()));
    let url = format!("http://news.blog.localhost:{}/", server.address().port());
    let target = url.clone();
    let redirector = Server::start(move |_| Reply::redirect(302, &target));
    mannerly.json(&["feeds", "add", &url]);
    mannerly.json(&["optout", "add", "blog.localhost"]);

    mannerly.run(&["poll", "--all"]).exits(0);
    mannerly.run(&["feeds", "refresh", &url]);
    mannerly.run(&["validate", &url]).exits(1);
    assert!(mannerly.run(&["crawl", &url]).exits(1).stderr.contains("opted out"));
    assert_eq!(check(&mannerly, &redirector.url("/"))["error"]["code"], "opted_out");
    assert!(server.requests().is_empty());
    let schedule = &mannerly.json(&["feeds", "show", &url])["schedule"];
    assert_eq!(schedule["reasons"][0]["code"], "opted_out");

    mannerly.json(&["optout", "remove", "blog.localhost"]);
    assert_eq!(check(&mannerly, &url)["outcome"], "updated");
}

#[test]
fn an_optout_stops_a_poll_that_another_process_is_running() {
    let mannerly = Mannerly::with_config("[sites.'127.0.0.1']\nmax_rate = 2");
    let server = Server::start(|_| feed());
    let urls: Vec<_> = (0..1000).map(|number| server.url(&format!("/{number}"))).collect();
    mannerly.write("feeds.txt", urls.join("\n"));
    mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);

    let mut poll = Daemon::start(mannerly.command(&["poll"]).stdout(Stdio::null()));
    eventually("the first check", || server.requests().pop());
    mannerly.json(&["optout", "add", "127.0.0.1"]);
    assert!(poll.wait().success());
    assert!(server.requests().len() < 100);
}

#[test]
fn an_optout_stops_a_crawl_that_another_process_is_running() {
    let links: String = (0..1000).map(|number| format!("<a href=/{number}></a>")).collect();
    let (mannerly, server) = (Mannerly::new(), Server::start(move |_| Reply::html(links.clone())));
    let mut command = mannerly.command(&["crawl", &server.url("/"), "--max-rate", "2"]);
    let mut crawl = Daemon::start(command.stdout(Stdio::null()));
    eventually("a linked page", || (server.hits("/0") > 0).then_some(()));
    mannerly.json(&["optout", "add", "127.0.0.1"]);
    crawl.wait();

    let pages = &mannerly.json(&["crawls", "show", "1"])["pages"];
    assert!(server.requests().len() < 100 && pages["disallowed"].as_u64() > Some(900), "{pages}");
}
