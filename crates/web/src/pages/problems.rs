//! Errors, for a browser.

use askama::Template;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::Frame;
use super::wording::Words;
use crate::problem;

#[derive(Default, Deserialize, Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    title: String,
    detail: String,
}

/// Shows a problem document as a page, to a client that asks for HTML.
pub async fn as_pages(frame: Frame, request: Request, next: Next) -> Response {
    let wants_html = accepts(request.headers(), "text/html");
    let response = next.run(request).await;
    let media_type = response.headers().get(CONTENT_TYPE);
    if !wants_html || media_type.is_none_or(|media_type| media_type != problem::MEDIA_TYPE) {
        return response;
    }
    let (mut head, body) = response.into_parts();
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove(CONTENT_TYPE);
    let document = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let page: ProblemPage = serde_json::from_slice(&document).unwrap_or_default();
    (head, frame.around(&page.title, &page)).into_response()
}

pub fn accepts(headers: &HeaderMap, media_type: &str) -> bool {
    let accepted = headers.get(ACCEPT).and_then(|accepted| accepted.to_str().ok());
    accepted.is_some_and(|accepted| accepted.contains(media_type))
}
