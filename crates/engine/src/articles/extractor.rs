//! Finds the article in a page, away from the threads that do I/O.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{panic, thread};

use bytes::Bytes;
use mannerly_formats::article::{self, ArticleError};
use mannerly_policy::Note;
use tokio::sync::{Semaphore, SemaphorePermit};
use url::Url;

use crate::cpu::CpuPool;

pub(super) struct Page {
    /// Where its redirects ended.
    pub url: Url,
    pub content_type: Option<String>,
    pub body: Bytes,
}

/// Pages in memory count against the same budget as feeds, so few may wait for their turn.
const MOST_EXPECTED: usize = 16;

#[derive(Clone)]
pub(crate) struct Extractor {
    cpu: CpuPool,
    places: Arc<Semaphore>,
    /// Half of the cores, so that no feed waits for its parse behind a crowd of pages.
    turns: Arc<Semaphore>,
}

impl Extractor {
    pub(crate) fn new(cpu: CpuPool) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let turns = Arc::new(Semaphore::new((cores / 2).max(1)));
        Self { cpu, places: Arc::new(Semaphore::new(MOST_EXPECTED)), turns }
    }

    /// Waits for a place in line, which is held from a page's request to its extraction.
    pub(super) async fn expect_page(&self) -> Option<SemaphorePermit<'_>> {
        self.places.acquire().await.ok()
    }

    pub(super) async fn extract(&self, page: Page) -> Result<String, Note> {
        let _turn = self.turns.acquire().await;
        let extract = move || article::extract(&page.body, page.content_type.as_deref(), &page.url);
        self.cpu.run(|| catching_panics(extract)).await
    }
}

fn catching_panics(extract: impl FnOnce() -> Result<String, ArticleError>) -> Result<String, Note> {
    match panic::catch_unwind(panic::AssertUnwindSafe(extract)) {
        Ok(result) => result.map_err(ArticleError::note),
        Err(_) => {
            let message =
                "a fault in Mannerly stopped the extraction; please report it, with the page";
            Err(Note::new("internal_error", message))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_only_its_page() {
        assert_eq!(catching_panics(|| panic!("odd markup")).unwrap_err().code, "internal_error");
    }
}
