//! A page is read when its scripts have drawn it, whatever else they do.

use std::time::Duration;

use mannerly_testkit::Server;

use super::*;

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn late_content_is_seen_and_restless_pages_do_no_harm() {
    let site = Server::start(|request| {
        match request.target.as_str() {
        "/" => shell_with_links(&[
            "/timer#late",
            "/timer#never",
            "/slow",
            "/dialogs",
            "/polling",
            "/popup",
            "/leaving",
            "/throwing",
            "/interval",
            "/steps",
            "/frames",
            "/worker",
        ]),
        "/timer" => shell("setTimeout(() => draw('Timer', '<a id=late href=/gone>1</a>'), 800)"),
        "/slow" => shell("fetch('/api/slow').then(answer => answer.text()).then(draw)"),
        "/api/slow" => Reply::ok("text/plain", "Slow").after(Duration::from_secs(2)),
        "/dialogs" => shell(
            "onbeforeunload = event => event.preventDefault();
             alert(1); confirm(2); prompt(3); draw('Dialogs')",
        ),
        "/polling" => shell(
            "draw('Polling', '<p id=clock></p>');
             setInterval(() => { clock.textContent = Date.now(); fetch('/api/news') }, 100)",
        ),
        "/api/news" => Reply::ok("application/json", "[]"),
        "/popup" => shell("open('/'); draw('Popup')"),
        "/leaving" => shell("location.replace('/arrived')"),
        "/arrived" => shell("draw('Arrived')"),
        "/throwing" => shell("draw('Throwing'); throw new Error('oops')"),
        "/interval" => shell(
            "let ticks = 0;
             const id = setInterval(() => ++ticks == 2 && (clearInterval(id), draw('Interval')), 300)",
        ),
        "/steps" => shell(
            "const pause = () => new Promise(go => setTimeout(go, 200));
             (async () => { for (let step = 0; step < 6; step++) await pause(); draw('Steps') })()",
        ),
        "/frames" => shell(
            "const end = Date.now() + 600;
             (function next() { Date.now() < end ? requestAnimationFrame(next) : draw('Frames') })()",
        ),
        "/worker" => shell("draw('Worker'); new Worker('/worker.js')"),
        "/worker.js" => Reply::ok("text/javascript", ""),
        _ => Reply::status(404),
    }
    });
    let (mannerly, origin) = (Mannerly::new(), site.url(""));
    mannerly.json(&["crawl", &site.url("/"), "--render"]);

    let mut pages = pages(&mannerly, &origin);
    pages.retain(|page| !page.starts_with("/leaving"));
    assert_eq!(
        pages,
        [
            "/ ok Home",
            "/arrived ok Arrived",
            "/dialogs ok Dialogs",
            "/frames ok Frames",
            "/gone not_found null",
            "/interval ok Interval",
            "/polling ok Polling",
            "/popup ok Popup",
            "/slow ok Slow",
            "/steps ok Steps",
            "/throwing ok Throwing",
            "/timer ok Timer",
            "/worker ok Worker",
        ]
    );
    assert_eq!(
        findings(&mannerly, &origin),
        ["broken_fragment / /timer#never", "broken_link /timer /gone"]
    );
    assert_eq!([site.hits("/"), site.hits("/arrived"), site.hits("/api/news")], [1; 3]);
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_fetch_that_never_ends_holds_up_only_the_first_page_that_makes_it() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => shell("draw('Home', '<a href=/next>1</a>'); fetch('/stream')"),
        "/next" => shell("draw('Next'); fetch('/stream')"),
        "/stream" => Reply::ok("application/json", "").endless("[]", Duration::from_millis(500)),
        _ => Reply::status(404),
    });
    let (mannerly, origin) = (Mannerly::new(), site.url(""));
    mannerly.json(&["crawl", &site.url("/"), "--render"]);
    assert_eq!(pages(&mannerly, &origin), ["/ ok Home", "/next ok Next"]);
    assert_eq!(findings(&mannerly, &origin), ["unverified / /"]);
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_page_is_read_in_the_same_encoding_as_without_a_browser_and_a_redirect_keeps_its_route() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => Reply::ok("text/html", "<html lang=en><title>Home</title><a href=/é#/menu>1</a>"),
        "/%C3%A9" => Reply::redirect(301, "/app/"),
        "/app/" => shell("draw(location.hash)"),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &site.url("/"), "--render"]);
    assert_eq!(
        pages(&mannerly, &site.url("")),
        ["/ ok Home", "/%C3%A9#/menu redirect null", "/app/#/menu ok #/menu"]
    );
}
