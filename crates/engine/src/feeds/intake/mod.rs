//! Turning a document, polled or pushed, into stored entries: parse, compare, [`apply`].
//!
//! Comparing and sanitising are slow, so they run outside the write, on a snapshot. If the feed's
//! entries have changed since, the write finds the [`Changes`] stale and the document is compared
//! again. So two documents that race never double a post.

pub(super) mod apply;
mod changes;
mod compare;
mod crash;
mod difference;
mod entry;
mod memory;
mod parsed;
mod parser;
mod revisions;

use std::sync::Arc;

use bytes::Bytes;
use mannerly_formats::feed::{Document, FeedLimits};
use mannerly_policy::Time;
use mannerly_store::Result;
use mannerly_store::feeds::FeedId;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;
use url::Url;

pub(super) use changes::{Changes, Coverage};
pub(super) use compare::Comparer;
pub(crate) use crash::explain_crash;
pub(super) use parsed::ParsedFeed;
pub(crate) use parser::{FeedParser, ParseFailure, Unparsed};
pub(super) use revisions::Revisions;

use super::momentum::{Momentum, Waiting};
use crate::cpu::CpuPool;
use crate::marker::Markers;
use compare::Received;

/// So many checks fill a commit well.
const BACKED_UP: usize = 512;

/// Clones are cheap.
#[derive(Clone)]
pub(crate) struct Intake {
    pub cpu: CpuPool,
    pub parser: FeedParser,
    pub momentum: Momentum,
    markers: Option<Markers>,
    /// The responses that wait for a core or for the database.
    waiting: TaskTracker,
}

impl Intake {
    /// One for each process.
    pub(crate) fn new(cpu: CpuPool, limits: FeedLimits) -> Self {
        let parser = FeedParser::new(cpu.clone(), limits);
        let (momentum, waiting) = Default::default();
        Self { cpu, parser, momentum, markers: None, waiting }
    }

    /// The same intake, which leaves a marker while it parses a large document.
    pub(crate) fn marking(&self, markers: Markers) -> Self {
        Self { markers: Some(markers), ..self.clone() }
    }

    /// Whether responses come faster than they are stored. More requests would then finish no
    /// check sooner, and only crowd out each other's memory, connections and cached rows.
    pub(super) fn is_backed_up(&self) -> bool {
        self.waiting.len() > BACKED_UP
    }

    /// Counts a response toward [`Intake::is_backed_up`] until the tokens are dropped.
    pub(super) fn count_waiting(&self) -> (TaskTrackerToken, Waiting) {
        (self.waiting.token(), self.momentum.wait())
    }

    pub(super) async fn parse(
        &self,
        body: Bytes,
        content_type: Option<String>,
        url: Url,
        fetched_at: Option<Time>,
    ) -> Result<Arc<ParsedFeed>, ParseFailure> {
        let _waiting = self.count_waiting();
        let finish = move |document, body, reserved| {
            Arc::new(ParsedFeed::new(document, fetched_at, body, reserved))
        };
        let unparsed = Unparsed { body, content_type, url: Some(url) };
        self.parser.parse(unparsed, self.markers.as_ref(), finish).await
    }

    /// Makes a document fit to be held while another is parsed. `None` if memory is short.
    pub(super) async fn keep(
        &self,
        document: Document,
        fetched_at: Time,
    ) -> Option<Arc<ParsedFeed>> {
        // Sanitising makes a second copy of its HTML.
        let reserved = self.parser.budget.reserve_to_keep(2 * document.usual_memory())?;
        let hashed = move || ParsedFeed::new(document, Some(fetched_at), Bytes::new(), reserved);
        Some(Arc::new(self.cpu.run(hashed).await))
    }

    /// Finds the entries that are new or edited, and sanitises them.
    pub(super) async fn compare(
        &self,
        comparer: &Comparer,
        feed: FeedId,
        parsed: &Arc<ParsedFeed>,
        coverage: Coverage,
    ) -> Result<Changes> {
        let _waiting = self.count_waiting();
        let changes = comparer.compare(Received { feed, parsed: parsed.clone(), coverage }).await?;
        let changes = self.cpu.run(move || changes.sanitised()).await;
        changes.parsed.reserved.remove_marker();
        changes.parsed.reserved.shrink_to(changes.memory());
        Ok(changes)
    }
}
