//! Requests that the service turns down, and survives.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use mannerly_testkit::eventually;
use serde_json::json;

use crate::service::{Call, Service};
use crate::support::Mannerly;

#[test]
fn every_private_route_wants_the_token() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let document = service.json("/openapi.json");
    let mut private = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let is_private = path.starts_with("/v1/") || path == "/metrics";
            assert_eq!(operation["security"].is_array(), is_private, "{method} {path}");
            let url = service.url(&path.replace(['{', '}'], ""));
            let call = || Call::new(&method.to_uppercase(), &url);
            if is_private {
                let bare = call().send("").refuses(401, "Authorization: Bearer");
                assert_eq!(bare.header("www-authenticate"), Some("Bearer"));
                let nearly = format!("Bearer {}", &service.token[1..]);
                call().header("authorization", &nearly).send("").refuses(401, "not the");
                private += 1;
            }
        }
    }
    assert!(private > 20);
}

#[test]
fn each_mistake_gets_a_problem_document_that_names_it() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let nested = format!("{{\"types\": {}", "[".repeat(100_000));
    for (method, path, body, status, cause) in [
        ("PUT", "/v1/readers/reader-1", "{\"plan\": ", 400, "line 1"),
        ("PUT", "/v1/readers/reader-1", "{} {}", 400, "trailing"),
        ("PUT", "/v1/readers/reader-1", "[]", 400, "JSON object"),
        ("PUT", "/v1/readers/reader-1", "{\"plna\": \"pro\"}", 422, "unknown field `plna`"),
        ("PUT", "/v1/readers/reader-1", "{\"last_seen\": \"today\"}", 422, "last_seen: "),
        ("PUT", "/v1/readers/%00", "", 422, "control characters"),
        ("POST", "/v1/readers/reader-1/subscriptions", "{\"url\": \"file:///x\"}", 422, "http"),
        ("POST", "/v1/readers/reader-1/subscriptions", "<html></html>", 422, "not OPML"),
        ("POST", "/v1/webhooks", "", 422, "missing field `url`"),
        ("POST", "/v1/webhooks", &nested, 400, "column 12"),
        ("GET", "/v1/feeds/7", "", 404, "no feed 7"),
        ("GET", "/v1/feeds/99999999999999999999", "", 404, "99999999999999999999"),
        ("GET", "/v1/feeds?limit=0", "", 400, "limit"),
        ("GET", "/v1/entries?after=start", "", 400, "after"),
        ("GET", "/v1/events?types=entry.made", "", 400, "entry.created"),
        ("GET", "/v2/feeds", "", 404, "/openapi.json"),
        ("DELETE", "/healthz", "", 405, "DELETE"),
    ] {
        service.call(method, path).send(body).refuses(status, cause);
    }
    assert_eq!(service.delete("/v1/feeds").is(405).header("allow"), Some("GET,HEAD"));
    assert_eq!(service.items("/v1/readers").len(), 0);
}

fn connect(service: &Service) -> TcpStream {
    let stream = TcpStream::connect(service.url("").trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream
}

/// Sends the head of a request to change a reader, with one more header.
fn begin(service: &Service, header: &str) -> TcpStream {
    let mut stream = connect(service);
    let token = &service.token;
    write!(
        stream,
        "PUT /v1/readers/reader-1 HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {token}\r\n{header}"
    )
    .unwrap();
    stream
}

fn answer(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    // A reset may follow the answer.
    let _ = stream.read_to_string(&mut answer);
    answer
}

#[test]
fn a_body_past_the_limit_is_refused_without_being_waited_for() {
    let mannerly = Mannerly::with_config("serve.max_body = '1 KiB'");
    let service = Service::start(&mannerly);
    let put = |length: usize| {
        service.call("PUT", "/v1/readers/reader-1").send(format!("{:length$}", "{}"))
    };
    put(1024).is(201);
    put(1025).refuses(413, "1 KiB");
    service.call("PUT", "/v1/readers/reader-1").send(vec![b' '; 8 << 20]).refuses(413, "1 KiB");

    let announced = begin(&service, "content-length: 999999999999\r\n\r\n");
    let unannounced =
        begin(&service, &format!("transfer-encoding: chunked\r\n\r\n401\r\n{:1025}", ""));
    for answer in [announced, unannounced].map(answer) {
        assert!(answer.starts_with("HTTP/1.1 413"), "{answer}");
    }
}

#[test]
fn a_client_that_drips_is_told_so_and_one_that_idles_is_let_go() {
    let mannerly = Mannerly::with_config("serve.client_timeout = '2s'");
    let service = Service::start(&mannerly);
    let idle = connect(&service);
    let dripping =
        ["x-slow: ", "content-length: 100000\r\n\r\n"].map(|header| begin(&service, header));
    for stream in &dripping {
        let mut stream = stream.try_clone().unwrap();
        let drip =
            move |_| stream.write_all(b" ").map(|()| thread::sleep(Duration::from_millis(100)));
        thread::spawn(|| (0..900).try_for_each(drip));
    }
    for answer in dripping.map(answer) {
        assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("too_slow"), "{answer}");
    }
    assert_eq!(answer(idle), "");
    service.put("/v1/readers/reader-1", json!({})).is(201);
}

#[test]
fn connections_past_the_cap_are_turned_away_until_others_close() {
    let mannerly = Mannerly::with_config("[serve]\nconnections = 3\nclient_timeout = '5m'");
    let service = Service::start(&mannerly);
    let held = [(); 3].map(|()| connect(&service));
    assert!(answer(connect(&service)).contains("too_many_connections"));
    drop(held);
    let health = || service.call("GET", "/healthz").try_send("").ok();
    eventually("room", || health().filter(|answer| answer.status == 200));
}
