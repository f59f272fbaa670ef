use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::webhooks::{NewWebhook, Webhook, WebhookId};

use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the webhooks
#[utoipa::path(get, path = "/v1/webhooks", tag = "posts", params(Paging),
    responses((status = OK, description = "A page of webhooks", body = Paged<Webhook>)))]
pub async fn list_webhooks(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Webhook>>> {
    paging.list(|after, limit| engine.webhooks.list(after, limit), |webhook| webhook.id).await
}

/// Have the events to come posted to a URL
///
/// Each is an `Event`, signed as a Standard Webhook.
#[utoipa::path(post, path = "/v1/webhooks", tag = "posts", request_body = NewWebhook,
    responses((status = CREATED, description = "The webhook, with its secret", body = Webhook)))]
pub async fn add_webhook(
    State(engine): State<Engine>,
    Json(new): Json<NewWebhook>,
) -> Result<(StatusCode, Json<Webhook>)> {
    Ok((StatusCode::CREATED, Json(engine.webhooks.add(new).await?)))
}

/// Show a webhook
#[utoipa::path(get, path = "/v1/webhooks/{id}", tag = "posts", params(("id" = i64, Path)),
    responses((status = OK, description = "The webhook", body = Webhook)))]
pub async fn get_webhook(
    State(engine): State<Engine>,
    Path(id): Path<WebhookId>,
) -> Result<Json<Webhook>> {
    Ok(Json(engine.webhooks.get(id).await?))
}

/// Remove a webhook, with what it has yet to deliver
#[utoipa::path(delete, path = "/v1/webhooks/{id}", tag = "posts", params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
pub async fn remove_webhook(
    State(engine): State<Engine>,
    Path(id): Path<WebhookId>,
) -> Result<StatusCode> {
    engine.webhooks.remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
