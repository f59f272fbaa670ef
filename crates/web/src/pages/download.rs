//! Files that are sent while they are being read from the database.

use std::io;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::Stream;

pub const ROWS_AT_ONCE: usize = 1000;

pub fn attachment(
    name: &str,
    media_type: &str,
    pieces: impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static,
) -> Response {
    let headers = [
        (CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        (CACHE_CONTROL, "no-store".to_owned()),
    ];
    (headers, Body::from_stream(pieces)).into_response()
}
