//! Keeps a document that kills its parser from stopping anything else.
//!
//! A panic is caught. The death of the whole process cannot be, so a crawl that is taken up after
//! one watches its next documents: it parses one at a time, and stores which.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::FutureExt;
use mannerly_policy::Note;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::Store;
use mannerly_store::crawls::{CrawlId, parses};
use tokio::sync::Mutex;

/// The code of the error, for a document or a whole crawl.
pub(super) const CRASHED: &str = "crashed";

/// The one to blame is among the first that are pending. If not, the crawl has come this much
/// closer to it.
const WATCHED_DOCUMENTS: u32 = 100;
/// One death may be chance.
const MOST_DEATHS: u32 = 2;

pub(super) struct ParseGuard {
    crawl: CrawlId,
    store: Store,
    left_to_watch: AtomicU32,
    turn: Mutex<()>,
}

impl ParseGuard {
    pub fn new(crawl: CrawlId, store: Store, has_died: bool) -> Self {
        let left_to_watch = AtomicU32::new(if has_died { WATCHED_DOCUMENTS } else { 0 });
        Self { crawl, store, left_to_watch, turn: Mutex::new(()) }
    }

    pub fn is_watching(&self) -> bool {
        self.left_to_watch.load(Ordering::Relaxed) > 0
    }

    pub async fn run<T>(
        &self,
        document: UrlKey,
        parse: impl Future<Output = T>,
    ) -> Result<T, Note> {
        if !self.is_watching() {
            return catching_panic(parse).await;
        }
        let _turn = self.turn.lock().await;
        let left = self.left_to_watch.load(Ordering::Relaxed);
        self.left_to_watch.store(left.saturating_sub(1), Ordering::Relaxed);

        // A database that fails is reported by the crawl's next batch.
        let crawl = self.crawl;
        let deaths = self.store.write_own(move |tx| parses::begin(tx, crawl, document)).await;
        if deaths.is_ok_and(|deaths| deaths >= MOST_DEATHS) {
            let why = "the process died twice while reading it, perhaps for lack of memory";
            return Err(Note::new(CRASHED, why));
        }
        let parsed = catching_panic(parse).await;
        let _ = self.store.write_own(move |tx| parses::end(tx, crawl, document)).await;
        parsed
    }
}

async fn catching_panic<T>(parse: impl Future<Output = T>) -> Result<T, Note> {
    let parsed = AssertUnwindSafe(parse).catch_unwind().await;
    parsed.map_err(|_| Note::new(CRASHED, "reading it met a bug in Mannerly; please report it"))
}

#[cfg(test)]
mod tests {
    use mannerly_testkit::Database;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_the_error_of_its_document_alone() {
        let database = Database::new();
        let store = Store::open(database.address().parse().unwrap()).await.unwrap();
        for has_died in [false, true] {
            let guard = ParseGuard::new(CrawlId(1), store.clone(), has_died);
            let failed: Result<(), _> = guard.run(UrlKey(1), async { panic!("a bug") }).await;
            assert_eq!(failed.unwrap_err().code, CRASHED);
            for _ in 0..=MOST_DEATHS {
                assert_eq!(guard.run(UrlKey(2), async { "read" }).await, Ok("read"));
            }
        }
    }
}
