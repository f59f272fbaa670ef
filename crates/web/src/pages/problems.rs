//! Errors, for a browser.

use askama::Template;
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::PageLayout;
use super::notes::NoteWords;
use crate::extract::accepts_html;
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    title: &'static str,
    detail: String,
}

/// Shows a problem document as a page, to a client that asks for HTML.
pub async fn as_pages(layout: PageLayout, request: Request, next: Next) -> Response {
    let wants_html = accepts_html(request.headers());
    let (mut head, body) = next.run(request).await.into_parts();
    if wants_html && let Some(Problem { title, detail, .. }) = head.extensions.remove() {
        head.headers.remove(CONTENT_LENGTH);
        head.headers.remove(CONTENT_TYPE);
        return (head, layout.render(title, &ProblemPage { title, detail })).into_response();
    }
    Response::from_parts(head, body)
}
