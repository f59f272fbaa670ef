//! Taking in a document, whether it was polled or pushed.
//!
//! It is compared with a snapshot and sanitised outside the write, which goes through only if
//! the feed's entries are still as they were. Otherwise it is compared again, so two documents
//! that race never double a post.

mod compare;
mod stamp;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use mannerly_formats::feed::{self, Document, NotAFeed};
use mannerly_policy::Time;
use mannerly_policy::schedule::post_time;
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, Outcome};
use mannerly_store::entries::marks::{self, Stamp};
use mannerly_store::entries::{self, EntryId, Post, listings};
use mannerly_store::events::{self, Event, EventKind};
use mannerly_store::feeds::{self, Feed, FeedId};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::Planner;
use crate::Engine;
use compare::{Change, Comparison, compare};

/// A parsed document, with the hashes of its entries.
pub(crate) struct Reading {
    pub document: Document,
    stamps: Vec<Stamp>,
    /// It counts against the budget of buffered bytes, so fetching cannot outrun storing.
    _body: Bytes,
    _place: Option<OwnedSemaphorePermit>,
}

/// How much of its feed a document is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// A push may hold only the entries that changed.
    Part,
}

/// What a document brought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Taken {
    pub first_fetch: bool,
    pub created: u32,
    pub edited: u32,
    pub possible_gap: bool,
    /// When the oldest of the new entries was posted.
    pub oldest_new: Option<Time>,
}

/// A comparison with its entries ready to store.
struct Prepared {
    version: (FeedId, u64),
    steps: Vec<(Change, Stamp, Post)>,
    kept: listings::Listing,
    shares_none: bool,
}

impl Engine {
    /// Parses a body, off the threads that do I/O.
    pub(crate) async fn read_document(
        &self,
        body: Bytes,
        content_type: Option<String>,
        url: Url,
    ) -> Result<Arc<Reading>, NotAFeed> {
        let max_depth = self.config().limits.xml_depth;
        let _unrecorded = self.feeds().unrecorded.token();
        let _place = self.feeds().parsed.clone().acquire_owned().await.ok();
        let read = move || {
            let document = feed::parse(&body, content_type.as_deref(), Some(&url), max_depth)?;
            let stamps = document.entries.iter().map(stamp::stamp).collect();
            Ok(Arc::new(Reading { document, stamps, _body: body, _place }))
        };
        self.feeds().compute(read).await
    }

    /// Stores what is new in a document. `conclude` runs in the same write, and must save the feed.
    pub(crate) async fn take_in<T: Send + 'static>(
        &self,
        id: FeedId,
        reading: Arc<Reading>,
        extent: Extent,
        conclude: impl FnOnce(&Planner, Feed, Taken) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        loop {
            let prepared = self.prepare(id, reading.clone(), extent).await?;
            let conclude = conclude.clone();
            let write = self.write_feeds(move |planner| {
                let mut feed = feeds::require(planner.tx, id)?;
                if (feed.id, feed.version) != prepared.version {
                    return Ok(None);
                }
                let taken = planner.apply(&mut feed, prepared)?;
                conclude(planner, feed, taken).map(Some)
            });
            if let Some(done) = write.await? {
                return Ok(done);
            }
        }
    }

    /// Stores a document that a hub pushed. It removes nothing, and does not move the next check.
    /// Says whether it was a feed with any entry.
    pub(crate) async fn take_push(
        &self,
        feed: &Feed,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<bool> {
        let bytes = body.len() as u64;
        let reading = self.read_document(body, content_type, feed.url.clone()).await;
        let Some(reading) = reading.ok().filter(|reading| !reading.stamps.is_empty()) else {
            return Ok(false);
        };
        let conclude = move |planner: &Planner, mut feed: Feed, taken: Taken| {
            let pushed = Check::new(planner.now, Outcome::Pushed);
            let check = Check { new_entries: taken.created, bytes, ..pushed };
            planner.save(&mut feed)?;
            checks::insert(planner.tx, feed.id, &check).map(|()| check)
        };
        let check = self.take_in(feed.id, reading, Extent::Part, conclude).await?;
        self.feeds().tally.lock().count(&check, Duration::ZERO);
        // The post may have ended a quiet spell.
        self.feeds().changed.notify_one();
        Ok(true)
    }

    async fn prepare(&self, id: FeedId, reading: Arc<Reading>, extent: Extent) -> Result<Prepared> {
        let compared = reading.clone();
        let (version, comparison) = self
            .store()
            .read(move |tx| {
                let feed = feeds::require(tx, id)?;
                Ok(((feed.id, feed.version), compare(tx, &feed, &compared.stamps)?))
            })
            .await?;
        Ok(self.feeds().compute(move || Prepared::new(version, comparison, &reading, extent)).await)
    }
}

impl Prepared {
    fn new(version: (FeedId, u64), found: Comparison, reading: &Reading, extent: Extent) -> Self {
        // An empty document says nothing of what the next one may have skipped.
        let partial = extent == Extent::Part || found.changes.is_empty();
        let mut kept = if partial { found.unlisted } else { Vec::new() };
        let mut steps = Vec::new();
        // Feeds list their newest entry first, and the cursor should meet it last.
        for (index, change) in found.changes.into_iter().rev() {
            let (entry, stamp) = (&reading.document.entries[index], reading.stamps[index]);
            match change {
                Change::Keep(id) => kept.push((stamp.digest, id)),
                Change::Relabel(_) => steps.push((change, stamp, stamp::labels(entry))),
                Change::Create | Change::Edit(_) => steps.push((change, stamp, stamp::post(entry))),
            }
        }
        steps.sort_by_key(|(_, _, post)| post.published.unwrap_or(Time::MAX));
        Self { version, steps, kept, shares_none: !partial && found.shares_none }
    }
}

impl Planner<'_> {
    fn apply(&self, feed: &mut Feed, prepared: Prepared) -> Result<Taken> {
        let first_fetch = !feed.facts.fetched;
        let mut taken =
            Taken { first_fetch, possible_gap: prepared.shares_none, ..Taken::default() };
        let mut listing = prepared.kept;
        feed.version += u64::from(!prepared.steps.is_empty());
        for (change, stamp, post) in prepared.steps {
            let id = match change.id() {
                None => self.create(feed, &stamp, &post, &mut taken)?,
                Some(id) => marks::update(self.tx, id, &stamp).map(|()| id)?,
            };
            match change {
                Change::Relabel(_) => entries::relabel(self.tx, id, &post)?,
                Change::Edit(_) if entries::edit(self.tx, id, &post)? => {
                    taken.edited += 1;
                    self.announce_entry(EventKind::EntryUpdated, id, false)?;
                }
                _ => {}
            }
            listing.push((stamp.digest, id));
        }
        listings::set(self.tx, feed.id, &listing).map(|()| taken)
    }

    fn create(
        &self,
        feed: &mut Feed,
        stamp: &Stamp,
        post: &Post,
        taken: &mut Taken,
    ) -> Result<EntryId> {
        let posted = post_time(post.published, taken.first_fetch, self.now);
        let id = marks::insert(self.tx, feed.id, stamp, posted)?;
        entries::insert(self.tx, id, feed.id, post, self.now)?;
        self.announce_entry(EventKind::EntryCreated, id, taken.first_fetch)?;
        if let Some(posted) = posted {
            feed.facts.posts.add(posted, self.rules(), self.now);
            taken.oldest_new = Some(taken.oldest_new.map_or(posted, |oldest| oldest.min(posted)));
        }
        taken.created += 1;
        Ok(id)
    }

    fn announce_entry(&self, kind: EventKind, entry: EntryId, backfill: bool) -> Result<()> {
        events::append(
            self.tx,
            &Event { at: self.now, kind, backfill, subject: entry.0, data: None },
        )
    }
}
