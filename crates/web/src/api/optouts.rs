use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::sites::OptOut;

use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the domains that get no request
#[utoipa::path(get, path = "/v1/optouts", tag = "sites", params(Paging),
    responses((status = OK, description = "A page of opt-outs", body = Paged<OptOut>)))]
pub async fn list_optouts(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<OptOut>>> {
    let read = |after: String, limit| async move { engine.optouts.list(Some(&after), limit).await };
    paging.list(read, |optout| optout.domain.clone()).await
}

/// Stop all requests to a domain and its subdomains
#[utoipa::path(put, path = "/v1/optouts/{domain}", tag = "sites", params(("domain" = String, Path)),
    responses(
        (status = OK, description = "It was opted out already", body = OptOut),
        (status = CREATED, description = "Opted out", body = OptOut)))]
pub async fn add_optout(
    State(engine): State<Engine>,
    Path(domain): Path<String>,
) -> Result<(StatusCode, Json<OptOut>)> {
    let (optout, is_new) = engine.optouts.add(&domain).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(optout)))
}

/// End an opt-out
#[utoipa::path(delete, path = "/v1/optouts/{domain}", tag = "sites", params(("domain" = String, Path)),
    responses((status = NO_CONTENT, description = "Ended")))]
pub async fn remove_optout(
    State(engine): State<Engine>,
    Path(domain): Path<String>,
) -> Result<StatusCode> {
    engine.optouts.remove(&domain).await?;
    Ok(StatusCode::NO_CONTENT)
}
