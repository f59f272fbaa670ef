//! Erasing feeds: at the operator's word, and private ones that their readers have left.

use mannerly_policy::Time;
use mannerly_store::entries::LogPosition;
use mannerly_store::feeds::{self, Feed, FeedId, erasure, remains};
use mannerly_store::readers::ReaderId;
use mannerly_store::{Result, Tx};
use serde::Serialize;
use url::Url;

use super::{FeedContext, FeedRef, lookup, view};

/// Each costs several statements, and may have many failed checks.
const ERASURES_PER_WRITE: usize = 20;

#[derive(Debug, Serialize)]
pub struct Erased {
    pub id: FeedId,
    pub url: String,
    /// The feed that its readers had moved to, and go on following.
    pub spared: Option<FeedId>,
}

/// This, like the other ways to erase, leaves the entries to [`finish`].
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
    erasure::erase(tx, feeds)?;
    Ok(feeds.len() < ERASURES_PER_WRITE)
}

/// Removes the entries and checks of all that has been erased, also by a process that has stopped.
pub(crate) async fn finish(context: &FeedContext) -> Result<()> {
    let mut is_unfinished = context.read(|tx| remains::exist(tx)).await?;
    while is_unfinished {
        let step = context.write_yielding(|tx| {
            remains::remove_some(tx)?;
            remains::exist(tx)
        });
        is_unfinished = step.await?;
    }
    Ok(())
}

/// A URL that was added again after a move has left a feed behind each time.
fn erase_all_from(tx: &Tx, url: &Url, named: &Feed) -> Result<()> {
    if named.url == *url {
        erasure::erase(tx, &[named.id])?;
    }
    let mut former = feeds::ever_at_url(tx, url)?;
    former.retain(|one| one.left_at.is_some() && one.access == named.access);
    let stored = feeds::get_all(tx, former.iter().map(|one| one.feed))?;
    let mut erased = Vec::new();
    for one in former {
        let (Some(feed), Some(left_at)) = (stored.get(&one.feed), one.left_at) else { continue };
        if feed.url == *url {
            erased.push(feed.id);
            continue;
        }
        match erasure::first_joined_since(tx, feed.id, left_at)? {
            None if feed.id == named.id => erased.push(feed.id),
            first_stranger => {
                erasure::erase_past(tx, feed.id, first_stranger.unwrap_or(LogPosition::END))?;
            }
        }
    }
    erasure::erase(tx, &erased)
}
