use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::readers::ReaderChange;
use mannerly_store::readers::Reader;
use utoipa_axum::routes;

use super::created_if;
use crate::app::Routes;
use crate::extract::{Json, Path, Query};
use crate::paging::{List, Paging};
use crate::problem::Result;

pub fn routes() -> Routes {
    Routes::default().routes(routes!(list_readers)).routes(routes!(
        get_reader,
        set_reader,
        remove_reader
    ))
}

/// List the readers
#[utoipa::path(get, path = "/v1/readers", tag = "readers", params(Paging),
    responses((status = OK, description = "A page of readers", body = List<Reader>)))]
async fn list_readers(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Reader>>> {
    paging.list(|after, limit| engine.readers.list(after, limit), |reader| reader.id).await
}

/// Show a reader
#[utoipa::path(get, path = "/v1/readers/{name}", tag = "readers", params(("name" = String, Path)),
    responses((status = OK, description = "The reader", body = Reader)))]
async fn get_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
) -> Result<Json<Reader>> {
    Ok(Json(engine.readers.get(&name).await?))
}

/// Create or change a reader
///
/// The schedules of their feeds follow at once.
#[utoipa::path(put, path = "/v1/readers/{name}", tag = "readers", params(("name" = String, Path)),
    request_body = Option<ReaderChange>,
    responses(
        (status = OK, description = "Changed", body = Reader),
        (status = CREATED, description = "Created", body = Reader)))]
async fn set_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Json(change): Json<ReaderChange>,
) -> Result<(StatusCode, Json<Reader>)> {
    let (reader, new) = engine.readers.set(&name, change).await?;
    Ok((created_if(new), Json(reader)))
}

/// Remove a reader with their subscriptions
///
/// The private feeds that they were the last to follow are erased.
#[utoipa::path(delete, path = "/v1/readers/{name}", tag = "readers", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
async fn remove_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    engine.readers.remove(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}
