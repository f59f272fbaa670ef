//! `crawl` and `crawls`. The rules of timing are tested in the engine, on a simulated clock.

mod comparing;
mod errors;
mod files;
mod following;
mod https;
mod real_site;
mod report;
mod stopping;
mod warc;

use std::collections::BTreeMap;

use mannerly_testkit::Reply;
use serde_json::Value;

use crate::support::Mannerly;

fn links(targets: impl IntoIterator<Item = impl std::fmt::Display>) -> Reply {
    Reply::html(
        targets.into_iter().map(|target| format!("<a href='{target}'>")).collect::<String>(),
    )
}

/// The pages of a crawl, by their path and query.
fn pages(mannerly: &Mannerly, crawl: &str) -> BTreeMap<String, Value> {
    let Value::Array(pages) = mannerly.json(&["crawls", "pages", crawl]) else { panic!("no list") };
    pages.into_iter().map(|page| (target(page["url"].as_str().unwrap()), page)).collect()
}

fn target(url: &str) -> String {
    format!("/{}", url.splitn(4, '/').last().unwrap())
}
