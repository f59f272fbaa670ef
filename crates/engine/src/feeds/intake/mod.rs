//! Taking in a document, whether it was polled or pushed.
//!
//! It is compared with a snapshot and sanitised outside the write, which goes through only if
//! the feed's entries are still as they were. Otherwise it is compared again, so two documents
//! that race never double a post.

mod apply;
mod compare;
mod stamp;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use mannerly_formats::feed::{self, Document, NotAFeed};
use mannerly_policy::Time;
use mannerly_policy::identity::{Listed, Mark};
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, Outcome};
use mannerly_store::entries::marks::Stamp;
use mannerly_store::entries::{Post, listings};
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
    listed: Vec<Listed>,
    /// It counts against the budget of buffered bytes, so fetching cannot outrun storing.
    _body: Bytes,
    _place: Option<OwnedSemaphorePermit>,
}

impl Reading {
    /// A hash for each post, which no token in a URL changes.
    pub fn posts(&self) -> impl Iterator<Item = Mark> {
        self.stamps.iter().map(|Stamp { marks, .. }| {
            let content = marks.text.into_iter().chain(marks.file);
            content.fold(marks.link.and_mark(marks.title), Mark::and_mark)
        })
    }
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
    version: u64,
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
        fetched_at: Option<Time>,
    ) -> Result<Arc<Reading>, NotAFeed> {
        let max_depth = self.config().limits.xml_depth;
        let _unrecorded = self.feeds().unrecorded.token();
        let _place = self.feeds().parsed.clone().acquire_owned().await.ok();
        let read = move || {
            let document = feed::parse(&body, content_type.as_deref(), Some(&url), max_depth)?;
            let stamped = document.entries.iter().map(|entry| stamp::stamp(entry, fetched_at));
            let (stamps, listed) = stamped.unzip();
            Ok(Arc::new(Reading { document, stamps, listed, _body: body, _place }))
        };
        self.feeds().compute(read).await
    }

    /// Stores what is new in a document, if its feed is still at `url`. `conclude` runs in the same
    /// write, and must save the feed.
    pub(crate) async fn take_in<T: Send + 'static>(
        &self,
        id: FeedId,
        url: Url,
        reading: Arc<Reading>,
        extent: Extent,
        conclude: impl FnOnce(&Planner, Feed, Taken) -> Result<T> + Clone + Send + 'static,
    ) -> Result<Option<T>> {
        while let Some(prepared) = self.prepare(id, url.clone(), reading.clone(), extent).await? {
            let (conclude, url) = (conclude.clone(), url.clone());
            let write =
                self.write_feeds(move |planner| match feeds::reread(planner.tx, id, &url)? {
                    Some(mut feed) if feed.version == prepared.version => {
                        let taken = planner.apply(&mut feed, prepared)?;
                        conclude(planner, feed, taken).map(Some)
                    }
                    _ => Ok(None),
                });
            if let Some(done) = write.await? {
                return Ok(Some(done));
            }
        }
        Ok(None)
    }

    /// Stores a document that a hub pushed. It removes nothing, and does not move the next check.
    /// Says whether it had any entry, and was stored.
    pub(crate) async fn take_push(
        &self,
        feed: &Feed,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<bool> {
        let bytes = body.len() as u64;
        let reading = self.read_document(body, content_type, feed.url.clone(), None).await;
        let Some(reading) = reading.ok().filter(|reading| !reading.stamps.is_empty()) else {
            return Ok(false);
        };
        let conclude = move |planner: &Planner, mut feed: Feed, taken: Taken| {
            let pushed = Check::new(planner.now, Outcome::Pushed);
            let check = Check { new_entries: taken.created, bytes, ..pushed };
            planner.save(&mut feed)?;
            checks::insert(planner.tx, feed.id, &check).map(|()| check)
        };
        let taken = self.take_in(feed.id, feed.url.clone(), reading, Extent::Part, conclude);
        let Some(check) = taken.await? else { return Ok(false) };
        self.feeds().tally.lock().count(&check, Duration::ZERO);
        // The post may have ended a quiet spell.
        self.feeds().changed.notify_one();
        Ok(true)
    }

    async fn prepare(
        &self,
        id: FeedId,
        url: Url,
        reading: Arc<Reading>,
        extent: Extent,
    ) -> Result<Option<Prepared>> {
        let compared = reading.clone();
        let read = self.store().read(move |tx| {
            let Some(feed) = feeds::reread(tx, id, &url)? else { return Ok(None) };
            Ok(Some((feed.version, compare(tx, id, &compared.stamps, &compared.listed)?)))
        });
        let Some((version, comparison)) = read.await? else { return Ok(None) };
        let prepare = move || Prepared::new(version, comparison, &reading, extent);
        Ok(Some(self.feeds().compute(prepare).await))
    }
}

impl Prepared {
    fn new(version: u64, found: Comparison, reading: &Reading, extent: Extent) -> Self {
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
                Change::Create | Change::Rewrite(_) | Change::Release(_) => {
                    steps.push((change, stamp, stamp::post(entry)));
                }
            }
        }
        steps.sort_by_key(|(_, _, post)| post.published.unwrap_or(Time::MAX));
        Self { version, steps, kept, shares_none: !partial && found.shares_none }
    }
}
