use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use crate::service::Service;
use crate::support::{Mannerly, Run};

/// A blog whose feed has summaries only, and so many posts. robots.txt disallows post 0.
fn blog(posts: Arc<AtomicUsize>) -> Server {
    Server::start(move |request| match request.target.as_str() {
        "/robots.txt" => Reply::ok("text/plain", "User-agent: *\nDisallow: /posts/0"),
        "/feed" => {
            let item = |number| {
                format!(
                    "<item><guid>{number}</guid><link>/posts/{number}?key=sesame</link>
                     <description>A summary</description></item>"
                )
            };
            let items: String = (0..posts.load(Ordering::SeqCst)).rev().map(item).collect();
            Reply::xml(format!("<rss version='2.0'><channel>{items}</channel></rss>"))
        }
        _ => {
            let text = "<p>The whole story, told at length, and with nothing left out.</p>";
            Reply::html(format!(
                "<nav><a href=/>Home</a></nav><article>{}<img src=a.png onerror=a()></article>",
                text.repeat(9)
            ))
        }
    })
}

fn has_article(entry: &Value) -> bool {
    entry["full_text_html"].as_str().is_some_and(|html| html.contains("The whole story"))
}

#[test]
fn a_poll_and_a_refresh_fetch_the_articles_after_their_checks() {
    let posts = Arc::new(AtomicUsize::new(2));
    let (mannerly, server) = (Mannerly::new(), blog(posts.clone()));
    mannerly.json(&["feeds", "add", &server.url("/feed"), "--full-text"]);
    let polled =
        Run::of(&mut mannerly.command(&["poll", "--log=debug", "--format", "json"])).exits(0);
    assert_eq!(polled.json()["articles"], json!({"stored": 1, "failed": 1, "waiting": 0}));
    assert!(polled.stderr.contains("no article") && !polled.stderr.contains("sesame"));

    let entries = mannerly.json(&["entries"]);
    assert_eq!(entries[0]["full_text_error"]["code"], "robots");
    assert_eq!(entries[1]["content_html"], "A summary");
    let html = entries[1]["full_text_html"].as_str().unwrap();
    assert!(html.contains(&server.url("/posts/a.png")), "{html}");
    assert!(!html.contains("onerror") && !html.contains("Home"), "{html}");
    assert_eq!(server.targets(), ["/feed", "/robots.txt", "/posts/1?key=sesame"]);

    posts.store(3, Ordering::SeqCst);
    let refreshed = mannerly.run(&["feeds", "refresh", "1"]).exits(0);
    assert!(refreshed.stdout.contains("Full text: 1 stored"), "{}", refreshed.stdout);
    assert!(has_article(&mannerly.json(&["entries"])[2]));
    assert_eq!(server.hits("/posts/1?key=sesame"), 1);
}

#[test]
fn a_service_logs_the_article_as_a_change_of_its_entry() {
    let (mannerly, server) = (Mannerly::new(), blog(Arc::new(AtomicUsize::new(2))));
    let mut service = Service::start(&mannerly);
    let subscription = json!({"url": server.url("/feed"), "full_text": true});
    service.post("/v1/readers/me/subscriptions", subscription).is(201);

    let log = service.until("/v1/readers/me/changes", |log| log["items"][2].is_object());
    let change = &log["items"][2];
    assert_eq!(
        (&change["change"], &change["changed"]),
        (&json!("updated"), &json!(["full_text_html"]))
    );
    assert!(has_article(&change["entry"]));
    assert_eq!(service.stop().code(), Some(0));
}

#[test]
fn a_link_to_an_address_that_is_not_allowed_is_not_fetched() {
    let inside = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::html("Internal"));
    let item = format!("<item><link>{}</link></item>", inside.url("/page"));
    let feed = format!("<rss version='2.0'><channel>{item}</channel></rss>");
    let (mannerly, server) = (Mannerly::new(), Server::start(move |_| Reply::xml(feed.clone())));
    mannerly.json(&["feeds", "add", &server.url("/feed"), "--full-text"]);
    Run::of(mannerly.command(&["poll"]).env("MANNERLY_ALLOW_NETWORK", "127.0.0.1/32")).exits(0);
    assert_eq!(mannerly.json(&["entries"])[0]["full_text_error"]["code"], "address_not_allowed");
    assert!(inside.requests().is_empty());
}
