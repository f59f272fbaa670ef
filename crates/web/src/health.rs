use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::serve::{Health, Service};
use utoipa_axum::routes;

use crate::app::Routes;
use crate::extract::Json;
use crate::problem::{Problem, Result};

pub fn routes() -> Routes {
    Routes::default().routes(routes!(health))
}

/// Whether the service is well
///
/// It answers 503 while the database is away or a background job keeps failing.
#[utoipa::path(get, path = "/healthz", tag = "service",
    responses((status = OK, description = "All is well", body = Health)))]
async fn health(State(service): State<Service>) -> Result<Json<Health>> {
    let health = service.health().await;
    health.map(Json).map_err(|trouble| Problem::of(StatusCode::SERVICE_UNAVAILABLE, trouble))
}
