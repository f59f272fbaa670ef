//! Reads what a feed has skipped from its older pages
//! ([RFC 5005](https://www.rfc-editor.org/rfc/rfc5005)).
//!
//! The entries are added to the response's document, so they are stored in the order of their
//! dates, and before the validators.

use std::collections::HashSet;

use mannerly_formats::feed::{Document, ParsedEntry};
use mannerly_store::Result;
use mannerly_store::feeds::{Feed, FeedId};

use super::redirects::feed_link;
use super::response::{Content, FeedResponse, Fetcher};
use crate::feeds::intake::{Changes, Comparer, Coverage};

const MOST_PAGES: usize = 10;

/// Says whether the gap is closed: a page had an entry that is stored, or was the last.
/// `stored_as` is the feed that the response belongs to.
pub(super) async fn read(
    fetcher: &Fetcher<'_>,
    comparer: &Comparer,
    (feed, stored_as): (&Feed, FeedId),
    response: &mut FeedResponse,
) -> Result<bool> {
    let (intake, route) = (fetcher.intake, response.preferred_route());
    let Content::Document(_, joined) = &mut response.content else { return Ok(false) };
    let fetched_at = fetcher.context.clock.now();
    let Some(kept) = intake.keep(joined.document.clone(), fetched_at).await else {
        return Ok(false);
    };
    *joined = kept;

    let mut visited = vec![feed.url.clone()];
    while let Some(link) = joined.document.older_page.clone() {
        let url = feed_link(&feed.url, link);
        if visited.len() > MOST_PAGES || visited.contains(&url) {
            return Ok(false);
        }
        visited.push(url.clone());
        let page = fetcher.fetch_other(feed, url, route.clone()).await;
        let Some(parsed) = page.parsed() else { return Ok(false) };
        let changes = intake.compare(comparer, stored_as, parsed, Coverage::Part).await?;

        let document = join(&joined.document, &changes);
        let Some(longer) = intake.keep(document, fetched_at).await else { return Ok(false) };
        *joined = longer;
        if changes.known_since.is_some() {
            break;
        }
    }
    Ok(true)
}

/// Adds the missed posts of an older page. Of a post that both have, the newer page has the last word.
fn join(newer: &Document, older: &Changes) -> Document {
    let page = &older.parsed.document;
    let guids: HashSet<_> = newer.entries.iter().filter_map(|entry| entry.guid.as_ref()).collect();
    let is_unlisted = |entry: &&ParsedEntry| !entry.guid.iter().any(|guid| guids.contains(guid));
    // What is older than a stored entry is from before the gap, and no news.
    let is_in_gap = |entry: &&ParsedEntry| match (entry.date(), older.known_since) {
        (Some(date), Some(known_since)) => date >= known_since,
        _ => true,
    };
    let tombstones = page.tombstones.iter().filter(|one| !guids.contains(&one.guid));

    let mut joined = Document { older_page: page.older_page.clone(), ..newer.clone() };
    joined.entries.extend(older.new_entries().filter(is_unlisted).filter(is_in_gap).cloned());
    joined.tombstones.extend(tombstones.cloned());
    joined
}
