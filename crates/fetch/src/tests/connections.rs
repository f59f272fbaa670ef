use std::collections::HashSet;
use std::num::NonZeroUsize;

use futures_util::FutureExt;
use futures_util::future::join_all;
use mannerly_testkit::{Reply, Server, free_address};

use super::*;
use crate::{RunStep, SendOutcome};

fn connections(server: &Server) -> usize {
    server.requests().iter().map(|request| request.peer).collect::<HashSet<_>>().len()
}

#[tokio::test]
async fn one_connection_carries_requests_one_after_another() {
    let server = Server::start(|request| match request.target.as_str() {
        "/moved" => Reply::redirect(301, "/long"),
        "/long" => Reply::html(vec![b'a'; 300_000]),
        _ => Reply::html("short"),
    });
    let door = door();
    for path in ["/short", "/moved", "/short"] {
        get(&door, &server.url(path)).await.unwrap();
    }
    assert_eq!((server.requests().len(), connections(&server)), (4, 1));
}

#[tokio::test]
async fn a_connection_that_the_server_closed_meanwhile_is_no_failure() {
    let server = Server::raw(|_| b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok".to_vec());
    let door = door();
    for _ in 0..50 {
        assert_eq!(get(&door, &server.url("/")).await.unwrap(), "ok");
    }
}

#[tokio::test]
async fn idle_connections_give_way_when_sockets_run_out() {
    let servers = [(); 3].map(|()| Server::start(|_| Reply::html("ok")));
    let door = door_with(Limits { sockets: NonZeroUsize::new(2), ..Limits::default() });
    for index in [0, 1, 2, 1, 0] {
        get(&door, &servers[index].url("/")).await.unwrap();
    }
    assert_eq!(servers.each_ref().map(connections), [2, 1, 1]);

    let urls: Vec<_> = servers.iter().cycle().take(30).map(|server| server.url("/")).collect();
    assert!(join_all(urls.iter().map(|url| get(&door, url))).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn host_is_the_first_header() {
    let server = Server::start(|_| Reply::html("ok"));
    get(&door(), &server.url("/")).await.unwrap();
    assert_eq!(server.requests()[0].headers.keys().next().unwrap(), "host");
}

#[tokio::test]
async fn an_invalid_header_line_is_dropped() {
    let response =
        "HTTP/1.1 200 OK\r\n“X-Frame-Options”: DENY\r\nno colon\r\nContent-Length: 2\r\n\r\nok";
    let server = Server::raw(|_| response.into());
    assert_eq!(get(&door(), &server.url("/")).await.unwrap(), "ok");
}

#[tokio::test]
async fn what_a_url_may_hold_reaches_the_server_as_it_is() {
    let server = Server::raw(|line| format!("HTTP/1.0 200 OK\r\n\r\n{line}").into());
    let target = "/caf%E9/a|b[c]^%zz?q=%FC{x}|\\^[1]";
    let sent = url::Url::parse(&server.url(target)).unwrap();
    let line = get(&door(), &format!("{sent}#part")).await.unwrap();
    assert_eq!(line, format!("GET {}?{} HTTP/1.1", sent.path(), sent.query().unwrap()));
}

#[tokio::test]
async fn each_failure_has_its_own_name() {
    let server = Server::raw(|line| match line.split(' ').nth(1).unwrap() {
        "/huge" => format!("HTTP/1.1 200 OK\r\nX: {}\r\n\r\n", "a".repeat(300_000)).into(),
        "/other" => b"220 mail ready\r\n".to_vec(),
        _ => Vec::new(),
    });
    let plain = Server::start(|_| Reply::status(200));
    for (url, code) in [
        (format!("http://{}/", free_address()), "connection_refused"),
        (server.url("/huge"), "headers_too_large"),
        (server.url("/other"), "bad_response"),
        (server.url("/hangs-up"), "connection"),
        (format!("https://{}/", plain.address()), "tls"),
        (server.url(&format!("/{}", "a".repeat(8192))), "url_too_long"),
        (format!("ftp://{}/", server.address()), "bad_url"),
    ] {
        assert_eq!(error_code(&door(), &url).await, code);
    }
}

#[tokio::test]
async fn the_guard_holds_in_every_spelling_and_on_a_kept_connection() {
    let server = Server::start(|_| Reply::html("private"));
    let (url, port) = (server.url("/"), server.address().port());
    let door = Door::new(DoorOptions::default(), Clock::system()).unwrap();
    get(&door.trusting(&url.parse().unwrap()), &url).await.unwrap();

    for host in ["127.0.0.1", "0x7f.1", "2130706433", "[::ffff:127.0.0.1]", "localhost"] {
        let code = error_code(&door, &format!("http://{host}:{port}/")).await;
        assert_eq!(code, "address_not_allowed", "{host}");
    }
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn the_allowance_for_webhooks_serves_them_alone() {
    let server = Server::start(|_| Reply::redirect(307, "/elsewhere"));
    let options =
        DoorOptions { webhook_network: options().allow_network, ..DoorOptions::default() };
    let door = Door::new(options, Clock::system()).unwrap();
    let url = server.url("/hook");
    let hook = Request::post(url.parse().unwrap(), Purpose::Webhook, "text/plain", "news".into());
    assert_eq!(door.deliver(&hook).await.unwrap().head.status, 307);
    assert_eq!(error_code(&door, &url).await, "address_not_allowed");

    door.set_optouts(["127.0.0.1".to_owned()].into());
    assert!(matches!(door.deliver(&hook).await, Err(Error::OptedOut { .. })));
    let [only] = &server.requests()[..] else { panic!("{:?}", server.targets()) };
    assert_eq!((only.method.as_str(), &only.body[..]), ("POST", &b"news"[..]));
}

#[tokio::test]
async fn a_request_that_is_connecting_when_a_pause_begins_goes_back_unsent() {
    let server = Server::start(|_| Reply::status(429).header("retry-after", "600"));
    let door = door();
    let mut run = door.run(&"127.0.0.1".parse().unwrap(), governor::RunLimits::FEEDS);
    run.push(request(&server.url("/slow")), governor::RequestState::to("127.0.0.1"));
    let RunStep::Start(entry, permit) = run.next().await else { panic!() };

    // It begins to connect, and is left alone until another request has been refused.
    let mut slow = Box::pin(permit.send(&entry.item));
    assert!(slow.as_mut().now_or_never().is_none());
    door.fetch(request(&server.url("/refused")), governor::RunLimits::FEEDS).await;
    let SendOutcome::AttemptFailed(attempt) = slow.await else { panic!() };
    assert!(!attempt.decision.was_sent());
    assert_eq!(server.targets(), ["/refused"]);

    assert!(run.requeue(entry, attempt.decision).is_none());
    assert!(
        matches!(run.next().await, RunStep::Postpone { entry, .. } if entry.request.refusals == 0)
    );
}
