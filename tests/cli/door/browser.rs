use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use mannerly_testkit::Server;

use super::*;

/// The time is generous, for a machine that is busy with other tests.
const CHROMIUM: &str =
    "[limits]\nheader_timeout = '2m'\n[[routes]]\nname = 'browser'\nbrowser = 'chromium'";
const PASS: &str = "document.cookie = 'passed=' + 6 * 7; location.reload();";

/// Gives the feed only with the cookie, and else a page with `script`.
fn bot_check(status: u16, script: String) -> Server {
    Server::start(move |request| match (request.target.as_str(), request.header("cookie")) {
        ("/", Some(cookies)) if cookies.contains("passed=42") => feed(),
        ("/", _) => {
            let page = format!("<html><img src=/logo.png>One moment<script>{script}</script>");
            Reply::status(status).header("content-type", "text/html").body(page)
        }
        ("/verify", _) if request.body == "42" => {
            Reply::status(204).header("set-cookie", "passed=42; HttpOnly")
        }
        ("/limited", _) => Reply::status(429).header("retry-after", "600"),
        _ => Reply::status(404),
    })
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_cookie_set_by_script_opens_the_feed_under_our_own_name() {
    let (mannerly, server) = (Mannerly::with_config(CHROMIUM), bot_check(200, PASS.to_owned()));
    assert_eq!(summary(&check(&mannerly, &server.url("/"))), json!(["updated", 200, "browser"]));
    assert_eq!(mannerly.json(&["entries"])[0]["title"], "First");

    assert_eq!(server.targets(), ["/", "/", "/"]);
    for request in server.requests() {
        assert_eq!(request.header("user-agent"), Some("Mannerly/1.0 (1 subscribers; feed-id=1)"));
        assert!(!request.headers.keys().any(|name| name.as_str().starts_with("sec-")));
    }
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_check_may_post_its_answer_and_be_given_the_cookie() {
    let script = "fetch('/verify', {method: 'POST', body: 6 * 7}).then(() => location.reload())";
    let server = bot_check(503, script.to_owned());
    let check = check(&Mannerly::with_config(CHROMIUM), &server.url("/"));
    assert_eq!(summary(&check), json!(["updated", 200, "browser"]));
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_refusal_of_the_browsers_request_pauses_the_site() {
    let server = bot_check(403, format!("fetch('/limited').finally(() => {{ {PASS} }})"));
    let mannerly = Mannerly::with_config(CHROMIUM);
    assert_eq!(
        summary(&check(&mannerly, &server.url("/"))),
        json!(["rate_limited", 429, "browser"])
    );
    assert_eq!(server.targets(), ["/", "/", "/limited"]);
    assert!(mannerly.json(&["sites", "list"])[0]["paused_until"].is_string());
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_page_reaches_nothing_that_the_door_keeps_closed() {
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.7:0").unwrap(), UdpSocket::bind("127.0.0.7:0").unwrap());
    let (closed, stun) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let script = format!(
        "const url = 'http://{closed}/';
         fetch(url); navigator.sendBeacon(url); new Image().src = url; new EventSource(url);
         new WebSocket('ws://{closed}/');
         new Worker(URL.createObjectURL(new Blob([`fetch('${{url}}')`])));
         document.body.insertAdjacentHTML('beforeend',
             `<iframe src=${{url}}></iframe><link rel=preconnect href=${{url}}>`);
         const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}},
             {{urls: 'turn:{closed}?transport=tcp', username: 'a', credential: 'b'}}]}});
         call.createDataChannel('a'); call.setLocalDescription();
         setTimeout(() => {{ {PASS} }}, 1500);"
    );
    let mannerly = Mannerly::with_config(CHROMIUM);
    mannerly.json(&["optout", "add", "127.0.0.7"]);
    assert_eq!(check(&mannerly, &bot_check(200, script).url("/"))["outcome"], "updated");

    tcp.set_nonblocking(true).unwrap();
    udp.set_read_timeout(Some(Duration::from_millis(1))).unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0; 64]).is_err());
}

#[test]
fn a_browser_that_dies_or_hangs_fails_only_its_own_route() {
    for program in ["exit 1", "sleep 600"] {
        let mannerly = Mannerly::with_config(
            "[limits]\nheader_timeout = '3s'\n[[routes]]\nname = 'browser'\nbrowser = './broken'\n\
             [[routes]]\nname = 'second'\nbind = '127.0.0.2'",
        );
        mannerly.write("broken", format!("#!/bin/sh\ntouch \"$0.started\"\n{program}"));
        std::fs::set_permissions(mannerly.path("broken"), PermissionsExt::from_mode(0o700))
            .unwrap();
        let server = Server::start(|request| match request.peer.ip().to_string().as_str() {
            "127.0.0.2" => feed(),
            _ => Reply::html(format!("<script>{PASS}</script>")),
        });
        assert_eq!(check(&mannerly, &server.url("/"))["route"], "second");
        assert!(mannerly.path("broken.started").exists());
    }
}
