//! The callbacks at which WebSub hubs verify subscriptions and push posts.

use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, HeaderMap};
use axum::response::IntoResponse;
use mannerly_engine::Engine;

use crate::app::App;
use crate::extract::Path;
use crate::payload::Payload;
use crate::problem::{Problem, Result};

/// A hub verifies or denies a subscription
///
/// The query holds `hub.mode`, `hub.topic` and the rest, as the WebSub Recommendation has them.
#[utoipa::path(get, path = "/websub/{token}", tag = "websub",
    params(("token" = String, Path, description = "Known only to the hub")),
    responses(
        (status = OK, description = "The challenge", body = String, content_type = "text/plain"),
        (status = NOT_FOUND, description = "No such thing was asked of the hub",
            body = Problem, content_type = "application/problem+json")))]
pub async fn verify(
    State(engine): State<Engine>,
    Path(token): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<impl IntoResponse> {
    let challenge = engine.websub.answer_hub(token, &query.unwrap_or_default()).await?;
    Ok(([(CACHE_CONTROL, "no-store")], challenge))
}

/// A hub pushes a feed
///
/// Its posts are stored before the answer. A push with a wrong signature gets the same answer,
/// and is ignored.
#[utoipa::path(post, path = "/websub/{token}", tag = "websub",
    params(("token" = String, Path, description = "Known only to the hub")),
    responses(
        (status = ACCEPTED, description = "Received"),
        (status = NOT_FOUND, description = "There is no such subscription",
            body = Problem, content_type = "application/problem+json"),
        (status = GONE, description = "The subscription has been given up",
            body = Problem, content_type = "application/problem+json")))]
pub async fn push(
    State(app): State<App>,
    Path(token): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode> {
    let engine = app.service.engine();
    // Before the body is read, so that only a hub can make us hold one.
    let inbox = engine.websub.inbox(token).await?.ok_or_else(|| {
        Problem::new(StatusCode::GONE, "unsubscribed", "this subscription has been given up")
    })?;
    let Payload(body) = Payload::read(body, engine.door().limits().feed, &app).await?;
    inbox.receive(headers, body).await?;
    Ok(StatusCode::ACCEPTED)
}
