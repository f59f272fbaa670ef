//! Servers, disks and clocks that misbehave.

pub mod clock;
mod database;
mod limits;

use serde_json::Value;

use crate::support::Mannerly;

fn rss(items: &str) -> String {
    format!("<rss version='2.0'><channel><title>Notes</title>{items}</channel></rss>")
}

/// A feed with one post, named `guid`.
fn post(guid: &str) -> String {
    rss(&format!("<item><guid>{guid}</guid><title>{guid}</title></item>"))
}

fn last_check(mannerly: &Mannerly, feed: &str) -> Value {
    mannerly.json(&["feeds", "show", feed])["checks"][0].take()
}
