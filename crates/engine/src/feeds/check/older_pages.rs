//! Reads what a feed has skipped from its older pages
//! ([RFC 5005](https://www.rfc-editor.org/rfc/rfc5005)).
//!
//! The entries are added to the response's document, so they are stored in the order of their
//! dates, and before the validators.

use std::collections::HashSet;

use mannerly_formats::feed::{Document, ParsedEntry};
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::entries::{self, EntryId};
use mannerly_store::feeds::{Feed, FeedId, LastDocument, OpenGap, Validators};

use super::redirects::feed_link;
use super::response::{Content, FeedResponse, Fetcher};
use crate::feeds::intake::{Changes, Comparer, Coverage};

const MOST_PAGES: usize = 10;
/// The checks that try a page whose failure may pass.
const MOST_TRIES: u32 = 5;

/// What the older pages have done for a gap.
pub(super) enum Gap {
    /// A page had an entry that is stored, or was the last.
    Closed,
    /// With the cause, if that is a page which gave no feed.
    Open(Option<Note>),
}

/// `stored_as` is the feed that the response belongs to.
pub(super) async fn read(
    fetcher: &Fetcher<'_>,
    comparer: &Comparer,
    (feed, stored_as): (&Feed, FeedId),
    response: &mut FeedResponse,
) -> Result<Gap> {
    let (intake, route) = (fetcher.intake, response.preferred_route());
    let Content::Document(seen, joined) = &mut response.content else { return Ok(Gap::Open(None)) };
    let earlier_gap = feed.last_document.open_gap;
    let fetched_at = fetcher.context.clock.now();
    let Some(kept) = intake.keep(joined.document.clone(), fetched_at).await else {
        return Ok(Gap::Open(None));
    };
    *joined = kept;

    let mut visited = vec![feed.url.clone()];
    while let Some(link) = joined.document.older_page.clone() {
        let url = feed_link(&feed.url, link);
        if visited.len() > MOST_PAGES || visited.contains(&url) {
            return Ok(Gap::Open(None));
        }
        visited.push(url.clone());
        let page = fetcher.fetch_other(feed, url, route.clone()).await;
        let Some(parsed) = page.parsed() else {
            if page.is_transient && stored_as == feed.id {
                let gap = match earlier_gap {
                    Some(gap) => gap,
                    None => OpenGap {
                        after: fetcher.context.store.read(entries::head).await?,
                        failures: 0,
                    },
                };
                leave_for_next_check(gap, seen);
            }
            return Ok(Gap::Open(failure_of(page)));
        };
        let changes = intake.compare(comparer, stored_as, parsed, Coverage::Part).await?;
        // What an earlier try has stored lies on this side of the gap, and so does not end it.
        let is_past_gap = |id: EntryId| earlier_gap.is_none_or(|gap| id.0 <= gap.after.0);
        let ends_gap = changes.oldest_known.is_some_and(is_past_gap);
        let gap_start = if ends_gap { changes.known_since } else { None };

        let document = join(&joined.document, &changes, gap_start);
        let Some(longer) = intake.keep(document, fetched_at).await else {
            return Ok(Gap::Open(None));
        };
        *joined = longer;
        if ends_gap {
            break;
        }
    }
    Ok(Gap::Closed)
}

/// Without validators, the next check gets the document again, and with it the way to its pages.
fn leave_for_next_check(gap: OpenGap, seen: &mut LastDocument) {
    let failures = gap.failures + 1;
    if failures < MOST_TRIES {
        seen.open_gap = Some(OpenGap { failures, ..gap });
        seen.validators = Validators::default();
    }
}

fn failure_of(page: FeedResponse) -> Option<Note> {
    let (Content::Error(_, cause) | Content::WebPage { error: cause, .. }) = page.content else {
        return None;
    };
    let cause = match page.status {
        // A check's own words for these speak of the feed.
        Some(status) if !status.is_success() => format!("the server answered {status}"),
        _ => cause.message,
    };
    let message = format!("posts may be missing, since an older page of the feed failed: {cause}");
    Some(Note::new("older_page_failed", message))
}

/// Adds the missed posts of an older page. Of a post that both have, the newer page has the last word.
fn join(newer: &Document, older: &Changes, gap_start: Option<Time>) -> Document {
    let page = &older.parsed.document;
    let guids: HashSet<_> = newer.entries.iter().filter_map(|entry| entry.guid.as_ref()).collect();
    let is_unlisted = |entry: &&ParsedEntry| !entry.guid.iter().any(|guid| guids.contains(guid));
    // What is older than a stored entry is from before the gap, and no news.
    let is_in_gap = |entry: &&ParsedEntry| match (entry.date(), gap_start) {
        (Some(date), Some(gap_start)) => date >= gap_start,
        _ => true,
    };
    let tombstones = page.tombstones.iter().filter(|one| !guids.contains(&one.guid));

    let mut joined = Document { older_page: page.older_page.clone(), ..newer.clone() };
    joined.entries.extend(older.new_entries().filter(is_unlisted).filter(is_in_gap).cloned());
    joined.tombstones.extend(tombstones.cloned());
    joined
}
