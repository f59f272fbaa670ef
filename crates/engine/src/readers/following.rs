//! Beginning and ending a reader's subscriptions, in the same few statements for any number.

use itertools::Itertools;
use mannerly_store::Result;
use mannerly_store::entries::{self, LogPosition};
use mannerly_store::feeds::{self, Feed, FeedAccess, FeedAtUrl, FeedId, sites};
use mannerly_store::readers::{self, Reader, ReaderId};
use url::Url;

use crate::feeds::{FeedTransaction, mirror_url, predecessors, schedule};

/// The feed that a reader follows at a URL.
#[derive(Clone, Copy)]
pub(super) struct Followed {
    pub feed: FeedId,
    /// They did not follow it before.
    pub is_new: bool,
}

/// The subscriptions that one write begins.
#[derive(Default)]
pub(super) struct Following {
    /// Their positions wait for [`Following::finish`].
    with_entries: Vec<FeedId>,
}

impl Following {
    /// Gives the feed at each URL, in order. No URL may be given twice in one call.
    ///
    /// A URL that a feed has moved away from becomes a feed of its own. If it still redirects, its
    /// first check merges the two.
    pub fn add(
        &mut self,
        tx: &FeedTransaction,
        reader: &Reader,
        urls: &[Url],
        access: &FeedAccess,
    ) -> Result<Vec<Followed>> {
        let at_urls = feeds::ever_at_urls(tx, urls)?;
        let alike = at_urls.iter().flatten().filter(|one| one.access == *access);
        let mut stored = feeds::get_all(tx, alike.map(|one| one.feed).unique())?;
        // An export has the bare URL of a private feed, and to import it again must add nothing.
        let lacks_only_headers =
            |stored: &FeedAccess| access.headers.is_empty() && stored.owner == access.owner;
        let may_be_meant = |one: &&FeedAtUrl| {
            one.left_at.is_none()
                && (one.access == *access || access.is_open() || lacks_only_headers(&one.access))
        };
        let meant = at_urls.iter().flatten().filter(may_be_meant).map(|one| one.feed);
        let followed = readers::followed_among(tx, reader.id, meant)?;

        let (mut joined, mut created) = (Vec::new(), Vec::new());
        let mut known = Vec::new();
        for (url, at_url) in urls.iter().zip(&at_urls) {
            let meant = || at_url.iter().filter(may_be_meant);
            if let Some(one) = meant().find(|one| followed.contains(&one.feed)) {
                known.push(Some(Followed { feed: one.feed, is_new: false }));
            } else if let Some(one) = meant().find(|one| one.access == *access) {
                known.push(Some(Followed { feed: one.feed, is_new: true }));
                joined.push(one.feed);
            } else {
                let site = tx.site_of(url);
                let mut feed =
                    Feed::new(url.clone(), access.clone(), site, mirror_url::new_secret(), tx.now);
                let former = predecessors::formerly_at(at_url, access);
                predecessors::adopt(&mut feed, predecessors::with_ancestors(former, &stored));
                known.push(None);
                created.push(feed);
            }
        }
        let joined = joined.iter().filter_map(|id| stored.remove(id)).collect();
        self.store(tx, reader, joined, &mut created)?;
        let mut created = created.iter().map(|feed| Followed { feed: feed.id, is_new: true });
        Ok(known.into_iter().filter_map(|known| known.or_else(|| created.next())).collect())
    }

    fn store(
        &mut self,
        tx: &FeedTransaction,
        reader: &Reader,
        mut joined: Vec<Feed>,
        created: &mut [Feed],
    ) -> Result<()> {
        // A count that came after the next step would miss the reader.
        schedule::recount_stale(tx, &mut joined)?;
        let follower = tx.follower(&reader.plan, reader.last_seen, false);
        for feed in joined.iter_mut().chain(created.iter_mut()) {
            feed.facts.audience.add(follower, 1, tx.rules(), tx.now);
        }
        schedule::save_all(tx, &mut joined)?;
        for feed in created.iter_mut() {
            schedule::update(tx, feed)?;
        }
        feeds::insert_all(tx, created)?;
        sites::mark_due(tx, created.iter().filter_map(|feed| Some((&feed.site, feed.due?))))?;

        let added = || joined.iter().chain(created.iter());
        let with_entries = added().filter(|feed| feed.may_have_entries());
        self.with_entries.extend(with_entries.map(|feed| feed.id));
        readers::subscribe(tx, reader.id, added().map(|feed| (feed.id, LogPosition(0))))
    }

    /// Takes the positions at which the reader gets the stored entries, and so ends the write.
    pub fn finish(&self, tx: &FeedTransaction, reader: ReaderId) -> Result<()> {
        if self.with_entries.is_empty() {
            return Ok(());
        }
        let first = entries::reserve(tx, self.with_entries.len())?;
        let positions = (first.0..).map(LogPosition);
        readers::set_positions(tx, reader, self.with_entries.iter().copied().zip(positions))
    }
}

/// The feeds must be locked. Returns what [`readers::unsubscribe`] does.
pub(super) fn unsubscribe(
    tx: &FeedTransaction,
    reader: ReaderId,
    feeds: &[FeedId],
) -> Result<Vec<(FeedId, LogPosition)>> {
    let ended = readers::unsubscribe(tx, reader, feeds)?;
    let left = feeds::get_all(tx, ended.iter().map(|&(feed, _)| feed))?;
    let mut left: Vec<_> = left.into_values().collect();
    for feed in &mut left {
        feed.abandoned_by = Some(reader);
    }
    schedule::count_readers(tx, &mut left)?;
    schedule::save_all(tx, &mut left)?;
    Ok(ended)
}
