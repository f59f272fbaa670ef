use super::visit;
use crate::service::{Call, Service};
use crate::support::Mannerly;

fn sign_in(service: &Service) -> String {
    let answer = visit(service, &format!("/sign-in?token={}", service.token)).is(303);
    let cookie = answer.header("set-cookie").unwrap();
    assert!(cookie.contains("; HttpOnly; SameSite=") && !cookie.contains(&service.token));
    cookie.split(';').next().unwrap().to_owned()
}

#[test]
fn only_the_printed_link_signs_in() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    for path in [
        "/",
        "/feeds",
        "/feeds/export",
        "/crawls",
        "/crawls/1/inventory.csv",
        "/crawls/1/findings",
        "/crawls/1/findings.csv",
        "/sites",
    ] {
        assert!(visit(&service, path).is(303).header("location").unwrap().starts_with("/sign-in"));
        Call::new("GET", &service.url(path)).send("").is(401);
    }
    assert_eq!(visit(&service, "/sign-in?token=wrong").is(403).header("set-cookie"), None);

    let cookie = sign_in(&service);
    let get =
        |path, cookie: &str| Call::new("GET", &service.url(path)).header("cookie", cookie).send("");
    let policy = get("/", &cookie).is(200).header("content-security-policy").unwrap().to_owned();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    get("/", &format!("{cookie}0")).is(401);
    get("/v1/feeds", &cookie).is(401);

    let sign_out = Call::new("POST", &service.url("/sign-out")).header("cookie", &cookie);
    sign_out.header("sec-fetch-site", "same-origin").send("").is(303);
    get("/", &cookie).is(401);
}

#[test]
fn signing_in_leads_to_no_other_host() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    for (next, location) in [
        ("/feeds%3Fq=a", "/feeds?q=a"),
        ("https://example.org/", "/"),
        ("//example.org/", "/"),
        ("/%5Cexample.org/", "/"),
        ("/%09/example.org/", "/"),
    ] {
        let answer = visit(&service, &format!("/sign-in?token={}&next={next}", service.token));
        assert_eq!(answer.is(303).header("location"), Some(location));
    }
}

#[test]
fn a_form_from_another_site_does_nothing() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let cookie = sign_in(&service);
    let opt_out = |name, value: &str| {
        let call = Call::new("POST", &service.url("/sites")).header("cookie", &cookie);
        call.header(name, value).send("domain=example.org")
    };
    for (name, value) in [
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("accept", "*/*"),
    ] {
        opt_out(name, value).refuses(403, "nothing was done");
    }
    assert!(service.items("/v1/optouts").is_empty());

    opt_out("origin", &service.url("")).is(303);
    assert_eq!(service.items("/v1/optouts").len(), 1);
}

#[test]
fn the_public_address_has_the_public_pages_alone() {
    let mannerly = Mannerly::new();
    let mut serve = mannerly.command(&["serve", "--public-listen", "127.0.0.1:0"]);
    let service = Service::of(&mannerly, &mut serve);
    let base = service.started["public_listener"].as_str().unwrap();
    let statuses = ["bot", "validator", "assets/style.css", "", "sign-in", "feeds"]
        .map(|path| Call::new("GET", &format!("{base}{path}")).send("").status);
    assert_eq!(statuses, [200, 200, 200, 303, 404, 404]);
}
