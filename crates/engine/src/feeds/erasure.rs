//! Erasing feeds: at the operator's word, and private ones that their readers have left.

use mannerly_policy::Time;
use mannerly_store::entries::LogPosition;
use mannerly_store::feeds::{self, Feed, FeedId, erasure};
use mannerly_store::readers::ReaderId;
use mannerly_store::{Result, Tx};
use serde::Serialize;
use url::Url;

use super::{FeedRef, lookup, view};

/// Each takes its entries with it.
const ERASURES_PER_WRITE: usize = 20;

#[derive(Debug, Serialize)]
pub struct Erased {
    pub id: FeedId,
    pub url: String,
    /// The feed that its readers had moved to, and go on following.
    pub spared: Option<FeedId>,
}

pub(super) fn erase(tx: &Tx, name: &FeedRef) -> crate::Result<Erased> {
    let feed = lookup::named_feed(tx, name)?;
    let url = match name {
        FeedRef::Url(url) => {
            // To erase just the shared one would leave the URL, and its key, behind.
            lookup::only_feed(&feeds::ever_at_url(tx, url)?, name)?;
            url
        }
        FeedRef::Id(_) => &feed.url,
    };
    erase_all_from(tx, url, &feed)?;
    let successor = feed.merged.map_or(feed.id, |merged| merged.into);
    let spared = feeds::get(tx, successor)?.map(|feed| feed.id);
    Ok(Erased { id: feed.id, url: view::shown_url(url), spared })
}

/// Erases some of the private feeds that were left before then. Says whether that was all of them.
pub(super) fn erase_abandoned_before(tx: &Tx, before: Time) -> Result<bool> {
    erase_each(tx, &erasure::abandoned_before(tx, before, ERASURES_PER_WRITE)?)
}

/// As [`erase_abandoned_before`], for those that this reader was the last to leave.
pub(crate) fn erase_abandoned_by(tx: &Tx, reader: ReaderId) -> Result<bool> {
    erase_each(tx, &erasure::abandoned_by(tx, reader, ERASURES_PER_WRITE)?)
}

fn erase_each(tx: &Tx, feeds: &[FeedId]) -> Result<bool> {
    for &feed in feeds {
        erasure::erase(tx, feed)?;
    }
    Ok(feeds.len() < ERASURES_PER_WRITE)
}

/// A URL that was added again after a move has left a feed behind each time.
fn erase_all_from(tx: &Tx, url: &Url, named: &Feed) -> Result<()> {
    if named.url == *url {
        erasure::erase(tx, named.id)?;
    }
    for one in feeds::ever_at_url(tx, url)? {
        let Some(left_at) = one.left_at else { continue };
        let Some(feed) = feeds::get_even_if_merged(tx, one.feed)? else { continue };
        if feed.access != named.access {
            continue;
        }
        let first_stranger = erasure::first_joined_since(tx, feed.id, left_at)?;
        if feed.url == *url || feed.id == named.id && first_stranger.is_none() {
            erasure::erase(tx, feed.id)?;
        } else {
            let until = first_stranger.unwrap_or(LogPosition(i64::MAX));
            erasure::erase_past(tx, feed.id, until)?;
        }
    }
    Ok(())
}
