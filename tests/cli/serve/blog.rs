//! A publisher whose feeds gain posts.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::SeqCst};

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use crate::service::Service;

/// Every path is a feed with the same number of posts, whose guids are `PATH#NUMBER`.
pub struct Blog {
    pub server: Server,
    posts: Arc<AtomicUsize>,
    status: Arc<AtomicU16>,
}

impl Blog {
    pub fn with_posts(count: usize) -> Self {
        let (posts, status) = (Arc::new(AtomicUsize::new(count)), Arc::new(AtomicU16::new(200)));
        let shared = (posts.clone(), status.clone());
        let server = Server::start(move |request| match shared.1.load(SeqCst) {
            200 => Reply::xml(feed(&request.target, shared.0.load(SeqCst))),
            other => Reply::status(other),
        });
        Self { server, posts, status }
    }

    /// Returns how many posts each feed has now.
    pub fn publish(&self) -> usize {
        self.posts.fetch_add(1, SeqCst) + 1
    }

    pub fn answer_with(&self, status: u16) {
        self.status.store(status, SeqCst);
    }

    /// Subscribes the reader `reader-1`, and gives the feed after its first check.
    pub fn follow(&self, service: &Service, path: &str) -> Value {
        let url = json!({ "url": self.server.url(path) });
        let id =
            service.post("/v1/readers/reader-1/subscriptions", url).is(201).json()["id"].clone();
        service.until(&format!("/v1/feeds/{id}"), |feed| !feed["last_check"].is_null())
    }
}

pub fn refresh(service: &Service, feed: &Value) -> Value {
    service.call("POST", &format!("/v1/feeds/{}/refresh", feed["id"])).send("").is(200).json()
}

fn feed(path: &str, posts: usize) -> String {
    let item = |number| {
        format!(
            "<item><guid>{path}#{number}</guid><title>Post {number} &amp; more</title>\
             <link>https://blog.example{path}/{number}</link>\
             <description>Line one&#10;line two</description></item>"
        )
    };
    let items: String = (0..posts).rev().map(item).collect();
    format!("<rss version='2.0'><channel><title>A blog</title>{items}</channel></rss>")
}
