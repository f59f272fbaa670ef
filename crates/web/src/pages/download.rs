//! Files that are sent while they are being read from the database.

use std::{io, mem};

use async_stream::try_stream;
use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::Stream;
use mannerly_engine::crawl::Part;
use mannerly_formats::spreadsheet;
use serde::Serialize;

use crate::problem::Result;

pub const ROWS_AT_ONCE: usize = 1000;

fn attachment(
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

/// `read` gives the part after a cursor. The first is read at once, so that its error is the answer.
pub async fn csv<T, F>(
    name: &str,
    columns: &'static [&str],
    read: impl Fn(i64) -> F + Send + 'static,
) -> Result<Response>
where
    T: Serialize + Send + 'static,
    F: Future<Output = mannerly_engine::Result<Part<T>>> + Send + 'static,
{
    let mut part = read(0).await?;
    let pieces = try_stream! {
        let mut piece = Vec::from(spreadsheet::BYTE_ORDER_MARK);
        spreadsheet::write_heading(&mut piece, columns)?;
        loop {
            spreadsheet::write_rows(&mut piece, columns, &part.items)?;
            yield mem::take(&mut piece);
            if !part.has_more {
                break;
            }
            part = read(part.next).await.map_err(io::Error::other)?;
        }
    };
    Ok(attachment(name, "text/csv", pieces))
}
