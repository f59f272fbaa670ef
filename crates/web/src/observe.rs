//! What surrounds every request.

use axum::extract::{MatchedPath, Request};
use axum::http::header::X_CONTENT_TYPE_OPTIONS;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::time::Instant;

use crate::problem::Problem;

pub async fn request(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    // The pattern is logged in place of the path, which can hold a secret.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("-", MatchedPath::as_str);

    // In a task of its own, so that a client that hangs up cannot cut an operation in half.
    let mut response = tokio::spawn(next.run(request)).await.unwrap_or_else(|_| {
        let detail = "this is a fault in Mannerly; the service's log has more";
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail).into_response()
    });
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));

    let status = response.status().as_u16();
    let seconds = started.elapsed().as_secs_f64();
    match status {
        500.. => tracing::warn!(%method, route, status, seconds, "request"),
        _ if method.is_safe() => tracing::debug!(%method, route, status, seconds, "request"),
        _ => tracing::info!(%method, route, status, seconds, "request"),
    }
    response
}
