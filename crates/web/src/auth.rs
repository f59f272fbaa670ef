//! [Bearer tokens](https://www.rfc-editor.org/rfc/rfc6750).

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use mannerly_engine::serve::Service;

use crate::problem::Problem;

pub async fn require_token(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let (challenge, detail) = match bearer(request.headers()) {
        Some(token) if service.token().matches(token.as_bytes()) => return next.run(request).await,
        Some(_) => (r#"Bearer error="invalid_token""#, "this is not the service's token"),
        None => ("Bearer", "send the service's token as `Authorization: Bearer TOKEN`"),
    };
    let problem = Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    ([(WWW_AUTHENTICATE, challenge)], problem).into_response()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
