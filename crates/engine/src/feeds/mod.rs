//! Polling feeds for their readers.
//!
//! The [`scheduler`] picks a site and works through its due feeds. A [`check`] makes one request
//! and one write, with [`intake`] deciding which entries are new. Every change to a feed passes
//! the [`planner`], so its stored due time is never too late.

mod amendments;
mod analytics;
pub(crate) mod check;
mod config;
mod entries;
mod erasure;
mod intake;
mod lookup;
mod mirror;
mod moves;
mod planner;
mod privacy;
mod readers;
mod scheduler;
mod search;
mod subscriptions;
#[cfg(test)]
mod tests;
mod twins;
mod upkeep;
mod view;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{panic, thread};

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use tokio_util::task::TaskTracker;

pub use amendments::FeedChange;
pub use analytics::Analytics;
pub use config::{FeedsConfig, Retention};
pub use entries::EntryFilter;
pub use erasure::Erased;
pub use lookup::FeedRef;
pub use mannerly_store::feeds::history::Subscriber;
pub use mannerly_store::feeds::survey::Condition;
pub(crate) use mirror::{Mirrored, mirrored_feed};
pub(crate) use planner::Planner;
pub use privacy::Privacy;
pub use readers::ReaderChange;
pub use scheduler::{Polled, Progress, SchedulerOptions, Tally, Which};
pub use search::{FeedSearch, FoundFeeds};
pub use subscriptions::Import;
pub use view::{DEFAULT_READER, Exported, FeedFilter, FeedView};

/// Work on many feeds is stored in parts of this size, so that it holds up no other write for long.
const FEEDS_PER_WRITE: usize = 2000;

/// A parsed document takes several times its bytes, until it is stored.
const PARSED_DOCUMENTS: usize = 128;
/// So many checks fill a commit well.
const BACKED_UP: usize = 512;

/// What all feed work of one process shares.
pub(crate) struct Shared {
    /// A due time may have come forward.
    changed: Notify,
    cores: Semaphore,
    parsed: Arc<Semaphore>,
    /// Counts the checks that wait for a core or for the database.
    unrecorded: TaskTracker,
    tally: Mutex<Tally>,
}

impl Default for Shared {
    fn default() -> Self {
        Self {
            changed: Notify::new(),
            cores: Semaphore::new(thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            parsed: Arc::new(Semaphore::new(PARSED_DOCUMENTS)),
            unrecorded: TaskTracker::new(),
            tally: Mutex::default(),
        }
    }
}

impl Shared {
    /// Whether responses come faster than they are stored. More requests would then finish no
    /// check sooner, and only crowd out each other's memory, connections and cached rows.
    fn is_backed_up(&self) -> bool {
        self.unrecorded.len() > BACKED_UP
    }

    /// Runs work that keeps a core busy, away from the threads that do I/O.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let _core = self.cores.acquire().await;
        match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
            Ok(done) => done,
            Err(Ok(cause)) => panic::resume_unwind(cause),
            // The runtime is shutting down, and is about to drop this task too.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}
