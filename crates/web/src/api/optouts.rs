use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::sites::OptOut;
use utoipa_axum::routes;

use crate::app::Routes;
use crate::extract::{Json, Path, Query};
use crate::paging::{List, Paging};
use crate::problem::Result;

pub fn routes() -> Routes {
    Routes::default().routes(routes!(list_optouts)).routes(routes!(add_optout, remove_optout))
}

/// List the domains that get no request
#[utoipa::path(get, path = "/v1/optouts", tag = "sites", params(Paging),
    responses((status = OK, description = "A page of opt-outs", body = List<OptOut>)))]
async fn list_optouts(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<OptOut>>> {
    let read = |after: String, limit| async move { engine.optouts.list(Some(&after), limit).await };
    paging.list(read, |optout| optout.domain.clone()).await
}

/// Stop all requests to a domain and its subdomains
#[utoipa::path(put, path = "/v1/optouts/{domain}", tag = "sites", params(("domain" = String, Path)),
    responses(
        (status = OK, description = "It was opted out already", body = OptOut),
        (status = CREATED, description = "Opted out", body = OptOut)))]
async fn add_optout(
    State(engine): State<Engine>,
    Path(domain): Path<String>,
) -> Result<(StatusCode, Json<OptOut>)> {
    let (optout, is_new) = engine.optouts.add(&domain).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(optout)))
}

/// End an opt-out
#[utoipa::path(delete, path = "/v1/optouts/{domain}", tag = "sites", params(("domain" = String, Path)),
    responses((status = NO_CONTENT, description = "Ended")))]
async fn remove_optout(
    State(engine): State<Engine>,
    Path(domain): Path<String>,
) -> Result<StatusCode> {
    engine.optouts.remove(&domain).await?;
    Ok(StatusCode::NO_CONTENT)
}
