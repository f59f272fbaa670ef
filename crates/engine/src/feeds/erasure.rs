//! Erasing feeds: at the operator's word, and private ones that their readers have left.

use mannerly_store::entries::LogPosition;
use mannerly_store::feeds::{self, Feed, FeedId, erasure};
use mannerly_store::readers::ReaderId;
use serde::Serialize;
use url::Url;

use super::lookup::only_feed;
use super::view::shown;
use super::{FeedRef, Planner};
use crate::{Engine, Result};

/// Each takes its entries with it.
const ERASURES_PER_WRITE: usize = 20;

#[derive(Debug, Serialize)]
pub struct Erased {
    pub id: FeedId,
    pub url: String,
    /// The feed that its readers had moved to, and go on following.
    pub spared: Option<FeedId>,
}

impl Engine {
    /// Erases a feed for all readers, with its entries and credentials. If it is named by an id or
    /// a URL that it has left for one that others follow, only what came from there is erased.
    pub async fn erase_feed(&self, name: FeedRef) -> Result<Erased> {
        self.try_change_feeds(move |planner| {
            let feed = planner.named_feed(&name, None)?;
            let url = match &name {
                FeedRef::Url(url) => {
                    // To erase just the shared one would leave the URL, and its key, behind.
                    only_feed(&feeds::occupants(planner.tx, url)?, &name)?;
                    url.clone()
                }
                FeedRef::Id(_) => feed.url.clone(),
            };
            planner.erase_all_from(&url, &feed)?;
            let successor = feed.merger.map_or(feed.id, |merger| merger.into);
            let spared = feeds::get(planner.tx, successor)?.map(|feed| feed.id);
            Ok(Erased { id: feed.id, url: shown(&url), spared })
        })
        .await
    }

    pub(super) async fn erase_abandoned(&self) -> mannerly_store::Result<()> {
        let before = self.now() - self.config().retention.private_feeds;
        let erase_some = move |planner: &Planner| {
            planner.erase(erasure::abandoned_before(planner.tx, before, ERASURES_PER_WRITE)?)
        };
        while !self.write_feeds(erase_some).await? {}
        Ok(())
    }
}

impl Planner<'_> {
    /// Erases some of the private feeds that this reader was the last to leave. Says whether that
    /// was all of them.
    pub(super) fn erase_abandoned_by(&self, reader: ReaderId) -> mannerly_store::Result<bool> {
        self.erase(erasure::abandoned_by(self.tx, reader, ERASURES_PER_WRITE)?)
    }

    fn erase(&self, feeds: Vec<FeedId>) -> mannerly_store::Result<bool> {
        for &feed in &feeds {
            erasure::erase(self.tx, feed)?;
        }
        Ok(feeds.len() < ERASURES_PER_WRITE)
    }

    /// A URL that was added again after a move has left a feed behind each time.
    fn erase_all_from(&self, url: &Url, named: &Feed) -> mannerly_store::Result<()> {
        if named.url == *url {
            erasure::erase(self.tx, named.id)?;
        }
        for occupant in feeds::occupants(self.tx, url)? {
            let Some(left_at) = occupant.left_at else { continue };
            let Some(feed) = feeds::row(self.tx, occupant.feed)? else { continue };
            if feed.access != named.access {
                continue;
            }
            let first_stranger = erasure::first_joined_since(self.tx, feed.id, left_at)?;
            if feed.url == *url || feed.id == named.id && first_stranger.is_none() {
                erasure::erase(self.tx, feed.id)?;
            } else {
                let until = first_stranger.unwrap_or(LogPosition(i64::MAX));
                erasure::erase_past(self.tx, feed.id, until)?;
            }
        }
        Ok(())
    }
}
