//! Keeps a document that kills the process from doing so at every start.
//!
//! Running out of memory cannot be caught. So a marker is stored before a large document is parsed,
//! and one that a dead process has left makes the next attempt a failure.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use mannerly_fetch::Clock;
use mannerly_policy::crashes::{self, ParseDecision};
use mannerly_policy::identity::StableHash;
use mannerly_policy::{Note, Time};
use mannerly_store::{Result, Store, parse_markers};
use tokio::runtime::Handle;
use url::Url;

use crate::process::Process;

/// The code of the error.
pub(crate) const CRASHED: &str = "crashed";

#[derive(Clone)]
pub(crate) struct Markers {
    pub store: Store,
    pub process: Process,
    pub clock: Clock,
    /// Says why a document is not parsed. It is given the end of the wait, if there is one.
    pub explain: fn(Option<Time>) -> String,
}

/// It is removed when it is dropped, at the latest.
pub(crate) struct Marker {
    store: Store,
    url: StableHash,
    is_removed: AtomicBool,
}

impl Markers {
    /// The error says why the document must not be parsed now.
    ///
    /// It goes by the URL, since many documents have another body at each request.
    pub(crate) async fn mark(&self, url: &Url) -> Result<Option<Marker>, Note> {
        let url = StableHash::of(url.as_str());
        match self.decide(url).await {
            Ok(ParseDecision::Parse { .. }) => {
                Ok(Some(Marker { store: self.store.clone(), url, is_removed: false.into() }))
            }
            Ok(ParseDecision::Hold { since, until, .. }) => {
                Err(Note::new(CRASHED, (self.explain)((until > since).then_some(until))))
            }
            // That is no fault of the document's, and the caller's own write will meet it too.
            Err(error) => {
                tracing::warn!(%error, "cannot note that a large document is being read");
                Ok(None)
            }
        }
    }

    async fn decide(&self, url: StableHash) -> Result<ParseDecision> {
        let (process, now) = (self.process.id().await?, self.clock.now());
        let write = self.store.write(move |tx| {
            let decision = match parse_markers::get(tx, url)? {
                Some((last, crashes)) => crashes::decide(last, crashes, now),
                None => ParseDecision::Parse { crashes: 0 },
            };
            parse_markers::set(tx, url, decision, process, now)?;
            Ok(decision)
        });
        write.await
    }
}

impl Marker {
    /// Queues the write, which needs nobody to wait for it.
    pub(crate) fn remove(&self) {
        if !self.is_removed.swap(true, Ordering::Relaxed) && Handle::try_current().is_ok() {
            let url = self.url;
            self.store.write(move |tx| parse_markers::remove(tx, url)).now_or_never();
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        self.remove();
    }
}
