//! `feeds`, `readers`, `poll` and `entries`.

mod commands;
mod corpus;
mod discovery;
mod documents;
mod full_text;
mod network;
mod subscriptions;

use mannerly_testkit::{Reply, Server};
use serde_json::Value;

use crate::support::Mannerly;

/// An RSS document with an item for each title.
fn rss(titles: &[&str]) -> String {
    let item = |title| format!("<item><guid>{title}</guid><title>{title}</title></item>");
    let items: String = titles.iter().map(item).collect();
    format!("<rss version='2.0'><channel><title>Notes</title>{items}</channel></rss>")
}

/// A server that has the same feed at every path.
fn serving(titles: &[&str]) -> Server {
    let document = rss(titles);
    Server::start(move |_| Reply::xml(document.clone()))
}

fn following(url: &str) -> Mannerly {
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", url]);
    mannerly
}

/// One field of each object in a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

fn last_check(mannerly: &Mannerly, feed: &str) -> Value {
    mannerly.json(&["feeds", "show", feed])["checks"][0].take()
}
