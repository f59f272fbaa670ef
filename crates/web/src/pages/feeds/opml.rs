//! The default reader's feeds, in and out.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use futures_util::stream;
use mannerly_engine::Engine;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::Import;
use mannerly_report::wording::NumberWords;

use crate::extract::header;
use crate::opml;
use crate::pages::flash::Flash;
use crate::payload::Payload;
use crate::problem::{Problem, Result};

const REJECTIONS_SHOWN: usize = 50;

pub async fn import(
    State(engine): State<Engine>,
    headers: HeaderMap,
    Payload(body): Payload,
) -> Result<Response> {
    let file = uploaded(&headers, body).await;
    let file = file.map_err(|error| Problem::invalid("invalid_form", error))?;
    let import = engine.subscriptions.import_file(DEFAULT_READER, file).await?;
    Ok(summary(&import).on("/feeds"))
}

fn summary(import: &Import) -> Flash {
    if import.feeds.is_empty() && import.rejected.is_empty() {
        return Flash::warning("The file lists no feed.");
    }
    let mut message = format!("Added {}.", import.added.of("feed"));
    if import.already_followed > 0 {
        message += &format!(" You already followed {}.", import.already_followed.grouped());
    }
    if import.rejected.is_empty() {
        return Flash::done(message);
    }
    message += &format!(" Rejected {}.", (import.rejected.len() as u64).of("line"));
    if import.rejected.len() > REJECTIONS_SHOWN {
        message += " These are the first.";
    }
    let mut flash = Flash::warning(message);
    for rejected in import.rejected.iter().take(REJECTIONS_SHOWN) {
        flash.points.push(format!("Line {}: {}", rejected.line, rejected.reason));
    }
    flash
}

/// The first part of a multipart form.
async fn uploaded(headers: &HeaderMap, body: Bytes) -> multer::Result<Bytes> {
    let boundary = multer::parse_boundary(header(headers, CONTENT_TYPE).unwrap_or_default())?;
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    parts.next_field().await?.ok_or(multer::Error::IncompleteStream)?.bytes().await
}

pub async fn export(State(engine): State<Engine>) -> Result<Response> {
    opml::download(&engine.subscriptions, DEFAULT_READER).await
}
