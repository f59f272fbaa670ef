//! PostgreSQL, and several nodes on it.

mod cluster;
mod connection;
mod faults;
mod pooler;
mod sessions;
mod sharing;
mod transfer;

use std::net::Ipv4Addr;

use mannerly_policy::Site;
use mannerly_testkit::{Reply, Server};

/// An RSS document with an item for each guid.
fn rss(guids: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let item = |guid| format!("<item><guid>{guid}</guid><title>{guid}</title></item>");
    let items: String = guids.into_iter().map(item).collect();
    format!("<rss version='2.0'><channel><title>Notes</title>{items}</channel></rss>")
}

/// A server that is a site of its own. Those of the numbers 1 to 12 lie evenly over the partitions,
/// so each of three nodes has some, in whatever order they took their shares.
fn site(
    number: u16,
    handler: impl FnMut(&mannerly_testkit::Request) -> Reply + Send + 'static,
) -> Server {
    let partition = number * Site::PARTITIONS / 12 - 1;
    let mut hosts = (Ipv4Addr::new(127, 0, 1, 1).to_bits()..).map(Ipv4Addr::from_bits);
    let host = hosts.find(|host| Site::from_stored(&host.to_string()).partition() == partition);
    Server::builder().host(host.unwrap()).start(handler)
}

/// Answers with feeds that gain a post, `PATH#1`, `PATH#2` and so on, each time they are fetched.
fn growing() -> impl FnMut(&mannerly_testkit::Request) -> Reply + Send + 'static {
    let mut posts = std::collections::HashMap::<String, u32>::new();
    move |request| {
        let count = posts.entry(request.target.clone()).or_default();
        *count += 1;
        Reply::xml(rss((1..=*count).map(|number| format!("{}#{number}", request.target))))
    }
}
