//! Named tokens, the operator's own, and what each opens.

use std::fs;

use mannerly_testkit::Database;
use serde_json::json;

use super::stream::messages;
use crate::service::{Call, Service};
use crate::support::{Mannerly, Run};

fn sign_in(service: &Service, token: &str) -> String {
    Call::new("POST", &service.url("/sign-in")).send(format!("token={token}")).session()
}

fn from_page(service: &Service, session: &str, method: &str, path: &str) -> Call {
    let call = Call::new(method, &service.url(path)).header("cookie", session);
    call.header("sec-fetch-site", "same-origin")
}

#[test]
fn without_a_token_serve_prints_a_link_for_the_pages_and_says_how_to_make_one() {
    let mannerly = Mannerly::new();
    let service = Service::without_token(&mannerly);
    assert!(service.started["advice"][0]["message"].to_string().contains("tokens create"));
    assert_eq!(mannerly.json(&["tokens", "list"]), json!([]));

    let link = service.started["sign_in"].as_str().unwrap();
    let session = Call::new("GET", link).send("").session();
    from_page(&service, &session, "POST", "/sites").send("domain=example.org").is(303);
    for secret in [link, &session].map(|text| text.split_once('=').unwrap().1) {
        service.call_with(secret, "GET", "/v1/feeds").send("").is(401);
    }
    service.call_with("", "GET", "/v1/feeds").send("").is(401);
    let refused = Call::new("POST", &service.url("/sign-in")).send("token=").is(303);
    assert_eq!(refused.header("set-cookie"), None);
    drop(service);

    mannerly.create_token(&["backend"]);
    assert_eq!(Service::without_token(&mannerly).started["advice"], json!([]));
}

#[test]
fn the_token_of_the_environment_works_beside_named_ones() {
    let mannerly = Mannerly::new();
    let with = |token| {
        let mut command = mannerly.command(&["serve", "--listen", "127.0.0.1:0"]);
        command.env("MANNERLY_TOKEN", token);
        command
    };
    let service = Service::of(&mannerly, &mut with("a+b/c=\n"));
    assert_eq!(service.started["advice"], json!([]));
    for token in ["a+b/c=", &mannerly.create_token(&["backend"])] {
        service.call_with(token, "GET", "/v1/feeds").send("").is(200);
    }
    let run = Run::of(&mut with("two words")).fails(2, "MANNERLY_TOKEN");
    assert!(!run.stderr.contains("two words"));
}

#[test]
fn revoking_a_token_ends_its_requests_sessions_and_streams_and_no_others() {
    let mannerly = Mannerly::new();
    let service = Service::without_token(&mannerly);
    let [leaked, kept] = ["leaked", "kept"].map(|name| mannerly.create_token(&[name]));
    let [leaked_session, kept_session] = [&leaked, &kept].map(|token| sign_in(&service, token));
    let [mut leaked_stream, mut kept_stream] =
        [&leaked, &kept].map(|token| messages(service.call_with(token, "GET", "/v1/events")));
    let answers = |token: &str, session: &str, status| {
        for path in ["/v1/feeds", "/metrics", "/feeds"] {
            service.call_with(token, "GET", path).send("").is(status);
        }
        from_page(&service, session, "GET", "/feeds").send("").is(status);
    };
    answers(&leaked, &leaked_session, 200);

    mannerly.json(&["tokens", "revoke", "leaked"]);
    // Its name, given out again, brings nothing back.
    mannerly.create_token(&["leaked"]);
    answers(&leaked, &leaked_session, 401);
    answers(&kept, &kept_session, 200);
    assert!(leaked_stream.next().is_none());

    let url = format!("http://{}/", mannerly_testkit::free_address());
    mannerly.run(&["crawl", &url, "--retry-wait", "10ms"]).exits(1);
    assert_eq!(kept_stream.next().unwrap().name, "crawl.finished");
    assert!(!service.log().contains(&leaked));
}

#[test]
fn a_read_only_token_changes_nothing_and_gains_nothing_by_signing_in() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let token = mannerly.create_token(&["dashboard", "--read-only"]);
    let (document, mut changes) = (service.json("/openapi.json"), 0);
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            if method != "get" && operation["security"].is_array() {
                let path = path.replace(['{', '}'], "");
                let call = service.call_with(&token, &method.to_uppercase(), &path);
                call.send("{}").refuses(403, "read-only");
                changes += 1;
            }
        }
    }
    assert!(changes > 10);
    for path in ["/v1/entries", "/metrics", "/feeds"] {
        service.call_with(&token, "GET", path).send("").is(200);
    }

    let session = sign_in(&service, &token);
    from_page(&service, &session, "GET", "/feeds").send("").is(200);
    let forms = [
        "/feeds",
        "/feeds/import",
        "/feeds/1",
        "/crawls",
        "/crawls/1",
        "/sites",
        "/sites/a.example",
    ];
    let refused = forms.map(|path| ("POST", path)).into_iter().chain([("GET", "/feeds/export")]);
    for (method, path) in refused {
        from_page(&service, &session, method, path).send("").refuses(403, "read-only");
        service.call_with(&token, method, path).send("").refuses(403, "read-only");
    }
    service.get("/feeds/export").is(200);
    from_page(&service, &session, "POST", "/sign-out").send("").is(303);
}

#[test]
fn a_token_is_shown_once_and_no_secret_is_stored() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    let token = mannerly.create_token(&["backend", "--read-only"]);
    let service = Service::without_token(&mannerly);
    let session = sign_in(&service, &token);
    let listed = mannerly.json(&["tokens", "list"]);
    assert_eq!((&listed[0]["name"], &listed[0]["read_only"]), (&json!("backend"), &json!(true)));
    assert!(!format!("{listed}{}{}", service.started, service.log()).contains(&token));

    mannerly.json(&["database", "backup", "saved.db"]);
    let saved = String::from_utf8_lossy(&fs::read(mannerly.path("saved.db")).unwrap()).into_owned();
    let link = service.started["sign_in"].as_str().unwrap();
    assert!(saved.contains("backend"));
    for secret in [&token, &session, link].map(|text| text.rsplit('=').next().unwrap()) {
        assert!(!saved.contains(secret));
    }
}

#[test]
fn a_wrong_name_is_refused() {
    let mannerly = Mannerly::new();
    let token = mannerly.create_token(&["backend"]);
    mannerly.run(&["tokens", "create", "backend"]).fails(1, "already");
    for name in ["", " backend", "a\nb", &"n".repeat(101)] {
        mannerly.run(&["tokens", "create", name]).fails(2, "a token's name");
    }
    let run = mannerly.run(&["tokens", "revoke", &token]).fails(1, "tokens list");
    assert!(!run.stderr.contains(&token));
}
