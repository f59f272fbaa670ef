//! Beginning and ending a reader's subscriptions, in the same few statements for any number.

use itertools::Itertools;
use mannerly_store::Result;
use mannerly_store::entries::{self, LogPosition};
use mannerly_store::feeds::{self, Feed, FeedAccess, FeedAtUrl, FeedId, sites};
use mannerly_store::readers::{self, Reader, ReaderId};
use url::Url;

use crate::feeds::{FeedTransaction, mirror_url, predecessors, schedule};

/// The feeds at some URLs, by what subscribing to them did.
#[derive(Default)]
pub(super) struct Subscribed {
    pub added: Vec<FeedId>,
    pub already_followed: Vec<FeedId>,
    /// The added feeds that have entries, whose subscriptions [`Subscribed::finish`] stores.
    with_entries: Vec<FeedId>,
}

impl Subscribed {
    /// A URL that a feed has moved away from becomes a feed of its own. If it still redirects, its
    /// first check merges the two. No URL may be given twice, also not in two calls.
    pub fn add(
        &mut self,
        tx: &FeedTransaction,
        reader: &Reader,
        urls: Vec<Url>,
        access: &FeedAccess,
    ) -> Result<()> {
        let at_urls = feeds::ever_at_urls(tx, &urls)?;
        let alike = at_urls.iter().flatten().filter(|one| one.access == *access);
        let mut stored = feeds::get_all(tx, alike.map(|one| one.feed).unique())?;
        // An export has the bare URL of a private feed, and to import it again must add nothing.
        let may_be_meant =
            |one: &&FeedAtUrl| one.left_at.is_none() && (one.access == *access || access.is_open());
        let meant = at_urls.iter().flatten().filter(may_be_meant).map(|one| one.feed);
        let followed = readers::followed_among(tx, reader.id, meant)?;

        let (mut joined, mut created) = (Vec::new(), Vec::new());
        for (url, at_url) in urls.into_iter().zip(&at_urls) {
            let meant = || at_url.iter().filter(may_be_meant);
            if let Some(one) = meant().find(|one| followed.contains(&one.feed)) {
                self.already_followed.push(one.feed);
            } else if let Some(one) = meant().find(|one| one.access == *access) {
                joined.push(one.feed);
            } else {
                let site = tx.site_of(&url);
                let mut feed =
                    Feed::new(url, access.clone(), site, mirror_url::new_secret(), tx.now);
                let former = predecessors::formerly_at(at_url, access);
                predecessors::adopt(&mut feed, predecessors::with_ancestors(former, &stored));
                created.push(feed);
            }
        }
        let joined = joined.iter().filter_map(|id| stored.remove(id)).collect();
        self.store(tx, reader, joined, created)
    }

    fn store(
        &mut self,
        tx: &FeedTransaction,
        reader: &Reader,
        mut joined: Vec<Feed>,
        mut created: Vec<Feed>,
    ) -> Result<()> {
        // A count that came after the next step would miss the reader.
        schedule::recount_stale(tx, &mut joined)?;
        let follower = tx.follower(&reader.plan, reader.last_seen, false);
        for feed in joined.iter_mut().chain(&mut created) {
            feed.facts.audience.add(follower, 1, tx.rules(), tx.now);
        }
        schedule::save_all(tx, &mut joined)?;
        for feed in &mut created {
            schedule::update(tx, feed)?;
        }
        feeds::insert_all(tx, &mut created)?;
        sites::mark_due(tx, created.iter().filter_map(|feed| Some((&feed.site, feed.due?))))?;

        let (with_entries, empty): (Vec<_>, Vec<_>) =
            joined.iter().chain(&created).partition(|feed| feed.may_have_entries());
        self.added.extend(joined.iter().chain(&created).map(|feed| feed.id));
        self.with_entries.extend(with_entries.iter().map(|feed| feed.id));
        readers::subscribe(tx, reader.id, empty.iter().map(|feed| (feed.id, LogPosition(0))))
    }

    /// Takes the positions at which the reader gets the stored entries, and so ends the write.
    pub fn finish(&self, tx: &FeedTransaction, reader: ReaderId) -> Result<()> {
        if self.with_entries.is_empty() {
            return Ok(());
        }
        let first = entries::reserve(tx, self.with_entries.len())?;
        let positions = (first.0..).map(LogPosition);
        readers::subscribe(tx, reader, self.with_entries.iter().copied().zip(positions))
    }
}

/// The feeds must be locked. False if the reader follows none of them.
pub(super) fn unsubscribe(
    tx: &FeedTransaction,
    reader: ReaderId,
    feeds: &[FeedId],
) -> Result<bool> {
    let left = readers::unsubscribe(tx, reader, feeds)?;
    let mut left: Vec<_> = feeds::get_all(tx, left)?.into_values().collect();
    for feed in &mut left {
        feed.abandoned_by = Some(reader);
    }
    schedule::count_readers(tx, &mut left)?;
    schedule::save_all(tx, &mut left)?;
    Ok(!left.is_empty())
}
