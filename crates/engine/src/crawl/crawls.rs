use std::num::NonZeroUsize;
use std::sync::Arc;

use mannerly_fetch::{Clock, Door};
use mannerly_policy::crawl::recurrence::Resuming;
use mannerly_store::Store;

use super::CrawlConfig;
use super::comparisons::Comparisons;
use crate::Config;
use crate::process::Process;

/// The job of auditing sites. Clones are cheap.
#[derive(Clone)]
pub struct Crawls {
    pub(super) config: Arc<CrawlConfig>,
    /// How many crawls a service runs at once.
    pub(super) at_once: NonZeroUsize,
    pub(super) resuming: Resuming,
    pub(super) door: Door,
    pub(super) store: Store,
    pub(super) process: Process,
    pub(super) clock: Clock,
    pub(super) comparisons: Arc<Comparisons>,
}

impl Crawls {
    pub(crate) fn new(
        config: &Config,
        door: &Door,
        store: &Store,
        process: &Process,
        clock: Clock,
    ) -> Self {
        Self {
            config: Arc::new(config.crawl.clone()),
            at_once: config.serve.crawls,
            resuming: config.serve.resuming(),
            door: door.clone(),
            store: store.clone(),
            process: process.clone(),
            clock,
            comparisons: Arc::default(),
        }
    }
}
