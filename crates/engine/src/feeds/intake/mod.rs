//! Turning a document, polled or pushed, into stored entries: parse, compare, [`apply`].
//!
//! Comparing and sanitising are slow, so they run outside the write, on a snapshot. If the feed's
//! entries have changed since, the write finds the [`Changes`] stale and the document is compared
//! again. So two documents that race never double a post.

pub(super) mod apply;
mod changes;
mod compare;
mod entry;
mod parsed;

use std::sync::Arc;

use bytes::Bytes;
use mannerly_formats::feed::{self, NotAFeed};
use mannerly_policy::Time;
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, Store};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;
use url::Url;

pub(super) use changes::{Changes, Coverage};
pub(super) use parsed::ParsedFeed;

use crate::cpu::CpuPool;
use compare::match_entries;

/// A parsed document takes several times its bytes, until it is stored.
const MOST_PARSED: usize = 128;
/// So many checks fill a commit well.
const BACKED_UP: usize = 512;

/// One for each process. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Intake {
    pub cpu: CpuPool,
    xml_depth: usize,
    parsed_slots: Arc<Semaphore>,
    /// The responses that wait for a core or for the database.
    waiting: TaskTracker,
}

impl Intake {
    pub(crate) fn new(cpu: CpuPool, xml_depth: usize) -> Self {
        let parsed_slots = Arc::new(Semaphore::new(MOST_PARSED));
        Self { cpu, xml_depth, parsed_slots, waiting: TaskTracker::new() }
    }

    /// Whether responses come faster than they are stored. More requests would then finish no
    /// check sooner, and only crowd out each other's memory, connections and cached rows.
    pub(super) fn is_backed_up(&self) -> bool {
        self.waiting.len() > BACKED_UP
    }

    /// Counts a response toward [`Intake::is_backed_up`] until the token is dropped.
    pub(super) fn count_waiting(&self) -> TaskTrackerToken {
        self.waiting.token()
    }

    pub(super) async fn parse(
        &self,
        body: Bytes,
        content_type: Option<String>,
        url: Url,
        fetched_at: Option<Time>,
    ) -> Result<Arc<ParsedFeed>, NotAFeed> {
        let _waiting = self.count_waiting();
        let slot = self.parsed_slots.clone().acquire_owned().await.ok();
        let xml_depth = self.xml_depth;
        let parse = move || {
            let document = feed::parse(&body, content_type.as_deref(), Some(&url), xml_depth)?;
            Ok(Arc::new(ParsedFeed::new(document, fetched_at, body, slot)))
        };
        self.cpu.run(parse).await
    }

    /// Finds the entries that are new or edited, and sanitises them.
    pub(super) async fn compare(
        &self,
        store: &Store,
        feed: FeedId,
        parsed: &Arc<ParsedFeed>,
        coverage: Coverage,
    ) -> Result<Changes> {
        let _waiting = self.count_waiting();
        let parsed = parsed.clone();
        let changes = store.read(move |tx| match_entries(tx, feed, parsed, coverage)).await?;
        Ok(self.cpu.run(move || changes.sanitised()).await)
    }
}
