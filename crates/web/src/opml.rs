//! A reader's feeds as a file, for the API and the pages alike.

use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use mannerly_engine::readers::Subscriptions;

use crate::problem::Result;

/// It holds logins, so its routes must require full access.
pub async fn download(subscriptions: &Subscriptions, reader: &str) -> Result<Response> {
    let headers = [
        (CONTENT_TYPE, "text/x-opml; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"feeds.opml\""),
        (CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, subscriptions.export_opml(reader).await?).into_response())
}
