//! Keeps a document that kills its parser from stopping anything else.
//!
//! A panic is caught. The death of the whole process cannot be, so a large document is parsed under
//! a [marker](crate::marker).

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use mannerly_policy::{Note, Time};
use url::Url;

use crate::marker::{CRASHED, Markers};

/// A document of this many bytes is worth the two writes of a marker.
pub(super) const MARKED_FROM: usize = 4 << 20;

/// Runs `parse` for a document of so many `bytes`, unless it has killed two processes in a row.
pub(super) async fn guarded<T>(
    markers: &Markers,
    url: &Url,
    bytes: usize,
    parse: impl Future<Output = T>,
) -> Result<T, Note> {
    if bytes < MARKED_FROM {
        return catching_panic(parse).await;
    }
    // One crash may be chance, and costs one attempt. A crawl has no later one, so it asks again.
    let mark = || Box::pin(markers.mark(url));
    let _marker = match mark().await {
        Ok(marker) => marker,
        Err(_) => mark().await?,
    };
    catching_panic(parse).await
}

pub(super) async fn catching_panic<T>(parse: impl Future<Output = T>) -> Result<T, Note> {
    let parsed = AssertUnwindSafe(parse).catch_unwind().await;
    parsed.map_err(|_| Note::new(CRASHED, "reading it met a bug in Mannerly; please report it"))
}

pub(super) fn explain_crash(held_until: Option<Time>) -> String {
    let wait = held_until.map(|time| format!(", and no crawl reads it before {time}"));
    format!(
        "Mannerly was killed or ran out of memory while it read this large document{}; if that \
         recurs, give it more memory",
        wait.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_the_error_of_its_document() {
        let failed: Result<(), _> = catching_panic(async { panic!("a bug") }).await;
        assert_eq!(failed.unwrap_err().code, CRASHED);
    }
}
