//! WebSub, against hubs on loopback. A number in a comment names the like test of websub.rocks.

mod discovery;
mod flask;
mod hub;
mod pushes;
mod subscriptions;

use std::sync::{Arc, Mutex};

use mannerly_testkit::{Reply, Server, free_address};
use serde_json::{Value, json};

use self::hub::{Asked, Hub};
use crate::service::Service;
use crate::support::Mannerly;

const FEED: &str = "/v1/feeds/1";

/// A service with a public URL, and one reader.
struct Subscriber {
    service: Service,
    mannerly: Mannerly,
}

impl Subscriber {
    fn start() -> Self {
        Self::on(Mannerly::new())
    }

    fn on(mannerly: Mannerly) -> Self {
        Self { service: serve(&mannerly, &[]), mannerly }
    }

    fn following(url: &str) -> Self {
        let subscriber = Self::start();
        subscriber.follow(url);
        subscriber
    }

    fn follow(&self, url: &str) {
        self.service.post("/v1/readers/me/subscriptions", json!({"url": url})).is(201);
    }

    #[track_caller]
    fn until(&self, state: &str) -> Value {
        self.service.until(FEED, |feed| feed["websub"]["state"] == state)
    }

    fn refresh(&self) -> Value {
        self.mannerly.json(&["feeds", "refresh", "1"])
    }

    fn titles(&self) -> Vec<String> {
        let entries = self.service.items("/v1/entries");
        entries.iter().map(|entry| entry["title"].as_str().unwrap().to_owned()).collect()
    }
}

fn serve(mannerly: &Mannerly, flags: &[&str]) -> Service {
    let address = free_address().to_string();
    let url = format!("http://{address}");
    let mut command = mannerly.command(&["serve", "--listen", &address, "--public-url", &url]);
    Service::of(mannerly, command.args(flags))
}

/// An Atom feed whose posts have no date.
fn atom(links: &str, posts: &[&str]) -> String {
    let entry = |title| format!("<entry><id>urn:{title}</id><title>{title}</title></entry>");
    let entries: String = posts.iter().map(entry).collect();
    format!(
        r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title>{links}{entries}</feed>"#
    )
}

fn links(hub: &str, topic: &str) -> String {
    format!(r#"<link rel="hub" href="{hub}"/><link rel="self" href="{topic}"/>"#)
}

fn link_header(hub: &str, topic: &str) -> String {
    format!(r#"<{hub}>; rel="hub", <{topic}>; rel="self""#)
}

fn reason_codes(feed: &Value) -> Vec<&str> {
    let reasons = feed["schedule"]["reasons"].as_array().unwrap();
    reasons.iter().map(|reason| reason["code"].as_str().unwrap()).collect()
}

/// A site with one feed, which a test can change.
struct Publisher {
    server: Server,
    answer: Arc<Mutex<(u16, String)>>,
}

impl Publisher {
    fn naming(hub: &str) -> Self {
        let answer = Arc::new(Mutex::new((200, atom(&links(hub, "/feed"), &["first"]))));
        let shared = answer.clone();
        let server = Server::start(move |_| {
            let (status, body) = shared.lock().unwrap().clone();
            Reply::status(status).header("content-type", "application/atom+xml").body(body)
        });
        Self { server, answer }
    }

    fn url(&self) -> String {
        self.server.url("/feed")
    }

    fn answers(&self, status: u16, body: String) {
        *self.answer.lock().unwrap() = (status, body);
    }
}

/// A feed with the post `first`, and an active subscription to it.
struct Subscribed {
    us: Subscriber,
    publisher: Publisher,
    hub: Hub,
    asked: Asked,
}

impl Subscribed {
    fn start() -> Self {
        Self::with_config("")
    }

    fn with_config(config: &str) -> Self {
        let hub = Hub::start();
        let publisher = Publisher::naming(&hub.url());
        let us = Subscriber::on(Mannerly::with_config(config));
        us.follow(&publisher.url());
        let asked = hub.asked(0);
        asked.confirm();
        Self { us, publisher, hub, asked }
    }

    fn publish(&self, posts: &[&str]) {
        self.publisher.answers(200, atom(&links(&self.hub.url(), "/feed"), posts));
    }
}
