use mannerly_testkit::{Server, free_address};
use serde_json::json;

use super::*;
use crate::serve::stream::messages;
use crate::service::{Call, Service};

#[test]
fn no_log_or_error_shows_a_credential() {
    let proxy =
        format!("[[routes]]\nname = 'relay'\nproxy = 'http://user:s3cret@{}'", free_address());
    let mannerly = Mannerly::with_config(&proxy);
    let server = Server::start(|request| match request.target.as_str() {
        target if target.starts_with("/loop") => Reply::redirect(302, target),
        _ => Reply::status(500),
    });
    let urls =
        [(server.address(), "loop"), (server.address(), "broken"), (free_address(), "closed")]
            .map(|(address, path)| format!("http://user:s3cret@{address}/{path}/k3y?key=s3cret"));
    mannerly.write("feeds.txt", urls.join("\n"));
    mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);

    let log = mannerly.run(&["poll", "--log", "trace"]).exits(0).stderr;
    assert!(log.contains("relay") && !log.contains("s3cret") && !log.contains("k3y"), "{log}");
    for id in ["1", "2", "3"] {
        let error = &mannerly.json(&["feeds", "show", id])["checks"][0]["error"];
        assert!(!error["message"].as_str().unwrap().contains("s3cret"), "{error}");
    }

    let wrong =
        Mannerly::with_config("[[routes]]\nname = 'a'\nproxy = 'socks5://user:s3cret@relay'");
    assert!(!wrong.run(&["poll"]).fails(2, "needs a proxy like").stderr.contains("s3cret"));
}

#[test]
fn the_credentials_of_a_crawl_reach_no_log_event_object_or_page() {
    let site = Server::start(|request| {
        let own = format!("http://user:s3cret@{}", request.header("host").unwrap());
        match request.target.as_str() {
            "/robots.txt" => Reply::ok("text/plain", format!("Sitemap: {own}/map.xml")),
            "/" => Reply::html(format!("<a href={own}/gone><a href=/away>")),
            "/away" => Reply::redirect(302, &format!("{own}/gone")),
            _ => Reply::status(404),
        }
    });
    let mannerly = Mannerly::new();
    let service = Service::of(&mannerly, &mut mannerly.command(&["serve", "--log", "trace"]));
    let url = site.url("/").replace("//", "//user:s3cret@");
    let schedule = json!({ "url": url, "header": "X-Key: s3cret", "every": "24h" });
    let mut shown = service.post("/v1/crawl-schedules", schedule).is(201).body;
    let event = messages(service.call("GET", "/v1/events?after=0")).next().unwrap();
    assert_eq!(event.data["data"]["advice"][0]["code"], "sitemap_unread");
    assert!(site.requests().iter().all(|request| request.header("x-key") == Some("s3cret")));

    for path in [
        "/v1/crawls",
        "/v1/crawls/1/pages",
        "/v1/crawl-schedules",
        "/metrics",
        "/",
        "/crawls",
        "/crawls/1",
        "/crawls/1/inventory",
        "/crawls/1/inventory.csv",
    ] {
        shown += &service.get(path).is(200).body;
    }
    shown += &format!("{event:?}{}", service.log());
    assert!(!shown.contains("s3cret"), "{shown}");
}

#[test]
fn no_log_shows_the_url_of_a_webhook_or_what_a_client_authenticates_with() {
    let (mannerly, receiver) = (Mannerly::new(), Server::start(|_| Reply::status(500)));
    let token = mannerly.create_token(&["backend"]);
    let mut service = Service::of(&mannerly, &mut mannerly.command(&["serve", "--log", "trace"]));
    let link = service.started["sign_in"].as_str().unwrap().to_owned();
    let session = Call::new("GET", &link).send("").session();
    Call::new("GET", &service.url("/feeds")).header("cookie", &session).send("").is(200);
    Call::new("GET", &service.url(&format!("/sign-in?token={token}"))).send("").is(303);
    service.call_with(&token, "GET", "/v1/feeds?key=s3cret").send("").is(400);
    service.call_with("s3cret", "GET", "/s3cret").send("");

    for address in [receiver.address(), free_address()] {
        let url = format!("http://user:s3cret@{address}/s3cret?key=s3cret");
        service.post("/v1/webhooks", json!({ "url": url })).is(201);
    }
    mannerly.run(&["crawl", &receiver.url("/"), "--retry-wait", "10ms"]).exits(1);
    for path in ["/v1/webhooks/1", "/v1/webhooks/2"] {
        service.until(path, |webhook| webhook["error"].is_object());
    }
    let metrics = service.get("/metrics").is(200).body;
    service.stop();

    let shown = metrics + &service.log();
    assert!(shown.contains("webhook failed") && shown.contains("/sign-in"), "{shown}");
    let [ticket, session] = [&link, &session].map(|text| text.split_once('=').unwrap().1);
    for secret in ["s3cret", "whsec_", ticket, session, &token, &service.token] {
        assert!(!shown.contains(secret), "{secret} in {shown}");
    }
}
