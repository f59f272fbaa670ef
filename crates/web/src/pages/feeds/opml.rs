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

use super::list::{FeedsPage, FeedsQuery};
use crate::extract::header;
use crate::opml;
use crate::pages::PageLayout;
use crate::payload::Payload;
use crate::problem::{Problem, Result};

pub async fn import(
    State(engine): State<Engine>,
    mut layout: PageLayout,
    headers: HeaderMap,
    Payload(body): Payload,
) -> Result<Response> {
    let file = uploaded(&headers, body).await;
    let file = file.map_err(|error| Problem::invalid("invalid_form", error))?;
    let imported = engine.subscriptions.import_file(DEFAULT_READER, file).await;
    if let Err(error) = &imported {
        layout.error = Some(Problem::from(error.clone()).detail);
    }
    let mut page = FeedsPage::read(&engine, &layout, FeedsQuery::default()).await?;
    page.imported = imported.ok();
    Ok(layout.render("Feeds", &page))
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
