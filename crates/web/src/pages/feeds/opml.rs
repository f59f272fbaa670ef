//! The default reader's feeds, in and out.

use std::convert::Infallible;
use std::{io, mem};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use futures_util::stream;
use mannerly_engine::Engine;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_formats::subscriptions::OpmlWriter;
use mannerly_store::feeds::FeedId;

use super::list::{FeedsPage, Search};
use crate::pages::download::{ROWS_AT_ONCE, attachment};
use crate::pages::{Frame, Page};
use crate::payload::Payload;
use crate::problem::{Problem, Result};

pub async fn import(
    State(engine): State<Engine>,
    frame: Frame,
    headers: HeaderMap,
    Payload(body): Payload,
) -> Result<Page> {
    let file = uploaded(&headers, body).await;
    let file = file.map_err(|error| Problem::invalid("invalid_form", error))?;
    let imported =
        engine.subscriptions.import_file(DEFAULT_READER, file).await.map_err(Problem::from);
    let mut page = FeedsPage::read(&engine, &frame, Search::default()).await?;
    match imported {
        Ok(import) => page.imported = Some(import),
        Err(problem) => page.error = Some(problem.detail),
    }
    Ok(frame.around("Feeds", &page))
}

/// The first part of a multipart form.
async fn uploaded(headers: &HeaderMap, body: Bytes) -> multer::Result<Bytes> {
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let boundary = multer::parse_boundary(media_type.unwrap_or_default())?;
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    parts.next_field().await?.ok_or(multer::Error::IncompleteStream)?.bytes().await
}

pub async fn export(State(engine): State<Engine>) -> Response {
    let writer = OpmlWriter::new(Vec::new(), "Feeds").expect("writing to memory does not fail");
    attachment("feeds.opml", "text/x-opml", (writer, FeedId::default()), move |(writer, after)| {
        next_piece(engine.clone(), writer, after)
    })
}

type Writer = OpmlWriter<Vec<u8>>;

async fn next_piece(
    engine: Engine,
    mut writer: Writer,
    after: FeedId,
) -> io::Result<(Vec<u8>, Option<(Writer, FeedId)>)> {
    let feeds = engine
        .subscriptions
        .export(DEFAULT_READER, after, ROWS_AT_ONCE)
        .await
        .map_err(io::Error::other)?;
    for feed in &feeds {
        writer.feed(&feed.url, feed.title.as_deref())?;
    }
    Ok(match feeds.last() {
        Some(last) => (mem::take(writer.output()), Some((writer, last.id))),
        None => (writer.finish()?, None),
    })
}
