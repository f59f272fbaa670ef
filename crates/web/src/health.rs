use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::serve::{Health, Service};

use crate::extract::Json;
use crate::problem::{Problem, Result};

/// Whether the service is well
///
/// It answers 503, with the reason, while the database is away, a write hangs, a background job
/// keeps failing, or feeds are due and no check has moved for a minute.
#[utoipa::path(get, path = "/healthz", tag = "service",
    responses((status = OK, description = "All is well", body = Health)))]
pub async fn health(State(service): State<Service>) -> Result<Json<Health>> {
    let health = service.health().await;
    health.map(Json).map_err(|note| Problem::of(StatusCode::SERVICE_UNAVAILABLE, note))
}
