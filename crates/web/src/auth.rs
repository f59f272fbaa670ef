//! [Bearer tokens](https://www.rfc-editor.org/rfc/rfc6750), and what a read-only one may not do.

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use mannerly_engine::access::{Access, Grant};
use mannerly_engine::serve::Service;

use crate::extract::header;
use crate::metrics;
use crate::problem::{Problem, Result};

/// Leaves the [`Grant`] in the request's extensions.
pub async fn require_token(
    State(service): State<Service>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let Some(token) = bearer(request.headers()) else {
        let detail = "send a token as `Authorization: Bearer TOKEN`; `mannerly tokens create NAME` \
                      makes one";
        return Ok(unauthorized("Bearer", detail));
    };
    let grant = if request.uri().path() == metrics::PATH {
        service.authenticator().token_for_metrics(token).await?
    } else {
        service.authenticator().token(token).await?
    };
    let Some(grant) = grant else {
        let detail = "this is not the token of any client; it may have been revoked";
        return Ok(unauthorized(r#"Bearer error="invalid_token""#, detail));
    };
    request.extensions_mut().insert(grant);
    Ok(end_stream_on_revocation(next.run(request).await, service, grant))
}

/// Lets a read-only grant use the safe methods alone.
pub async fn guard_changes(
    grant: Extension<Grant>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    require_full_access(grant, request, next).await
}

/// Also for a route that changes nothing, but gives out logins.
pub async fn require_full_access(
    Extension(grant): Extension<Grant>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if grant.access == Access::ReadOnly {
        let detail = "a read-only token cannot do this; use one that has full access";
        return Err(Problem::new(StatusCode::FORBIDDEN, "read_only", detail));
    }
    Ok(next.run(request).await)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn unauthorized(challenge: &'static str, detail: &str) -> Response {
    let problem = Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    ([(WWW_AUTHENTICATE, challenge)], problem).into_response()
}

/// An event stream has no end of its own, and would outlast its token.
fn end_stream_on_revocation(response: Response, service: Service, grant: Grant) -> Response {
    if header(response.headers(), CONTENT_TYPE) != Some("text/event-stream") {
        return response;
    }
    let revoked = async move { service.authenticator().revoked(grant).await };
    response.map(|body| Body::from_stream(body.into_data_stream().take_until(revoked)))
}
