//! A page is read when its scripts have drawn it, whatever else they do.

use std::time::Duration;

use mannerly_testkit::Server;

use super::*;

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn late_content_is_seen_and_restless_pages_do_no_harm() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => shell_with_links(&[
            "/timer#late",
            "/timer#never",
            "/slow",
            "/dialogs",
            "/polling",
            "/popup",
            "/leaving",
            "/throwing",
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
        _ => Reply::status(404),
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
            "/gone not_found null",
            "/polling ok Polling",
            "/popup ok Popup",
            "/slow ok Slow",
            "/throwing ok Throwing",
            "/timer ok Timer",
        ]
    );
    assert_eq!(
        findings(&mannerly, &origin),
        ["broken_fragment / /timer#never", "broken_link /timer /gone"]
    );
    assert_eq!([site.hits("/"), site.hits("/arrived"), site.hits("/api/news")], [1; 3]);
}
