//! How the binary goes out to the network.

mod browser;
mod optouts;
mod routes;
mod secrets;
mod signatures;
mod tls;

use mannerly_testkit::Reply;
use serde_json::{Value, json};

use crate::support::Mannerly;

fn feed() -> Reply {
    let item = "<item><guid>1</guid><title>First</title></item>";
    Reply::xml(format!("<rss version='2.0'><channel><title>News</title>{item}</channel></rss>"))
}

/// Follows a feed, checks it, and returns that check.
fn check(mannerly: &Mannerly, url: &str) -> Value {
    mannerly.json(&["feeds", "add", url]);
    // On some machines `localhost` has an IPv6 address too.
    mannerly.run(&["feeds", "refresh", url, "--allow-network", "127.0.0.0/8,::1"]);
    mannerly.json(&["feeds", "show", url])["checks"][0].clone()
}

/// A check's outcome, status and route.
fn summary(check: &Value) -> Value {
    json!([check["outcome"], check["http_status"], check["route"]])
}
