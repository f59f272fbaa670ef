//! Files that are sent while they are being read from the database.

use std::io;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::stream;

pub const ROWS_AT_ONCE: usize = 1000;

/// `read` gives the next piece, and the state for the one after it, if there is one.
pub fn attachment<S, F>(
    name: &str,
    media_type: &str,
    start: S,
    read: impl Fn(S) -> F + Send + 'static,
) -> Response
where
    S: Send + 'static,
    F: Future<Output = io::Result<(Vec<u8>, Option<S>)>> + Send + 'static,
{
    let pieces = stream::try_unfold(Some(start), move |state| {
        let piece = state.map(&read);
        async {
            match piece {
                Some(piece) => piece.await.map(Some),
                None => Ok(None),
            }
        }
    });
    let headers = [
        (CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        (CACHE_CONTROL, "no-store".to_owned()),
    ];
    (headers, Body::from_stream(pieces)).into_response()
}
