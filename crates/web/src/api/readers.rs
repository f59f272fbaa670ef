use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::feeds::ReaderRefresh;
use mannerly_engine::readers::ReaderChange;
use mannerly_store::readers::Reader;

use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the readers
#[utoipa::path(get, path = "/v1/readers", tag = "readers", params(Paging),
    responses((status = OK, description = "A page of readers", body = Paged<Reader>)))]
pub async fn list_readers(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Reader>>> {
    paging.list(|after, limit| engine.readers.list(after, limit), |reader| reader.id).await
}

/// Show a reader
#[utoipa::path(get, path = "/v1/readers/{name}", tag = "readers", params(("name" = String, Path)),
    responses((status = OK, description = "The reader", body = Reader)))]
pub async fn get_reader(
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
pub async fn set_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Json(change): Json<ReaderChange>,
) -> Result<(StatusCode, Json<Reader>)> {
    let (reader, is_new) = engine.readers.set(&name, change).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(reader)))
}

/// Remove a reader with their subscriptions
///
/// The private feeds that they were the last to follow are erased.
#[utoipa::path(delete, path = "/v1/readers/{name}", tag = "readers", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
pub async fn remove_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    engine.readers.remove(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Check a reader's feeds now
///
/// Those that were checked in the last 5 minutes are passed over. The answer does not wait for the
/// checks: their posts come through the reader's change log.
#[utoipa::path(post, path = "/v1/readers/{name}/refresh", tag = "readers",
    params(("name" = String, Path)),
    responses((status = ACCEPTED, description = "The checks are due", body = ReaderRefresh)))]
pub async fn refresh_reader(
    State(engine): State<Engine>,
    Path(name): Path<String>,
) -> Result<(StatusCode, Json<ReaderRefresh>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.scheduler.request_for_reader(&name).await?)))
}
