use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{CrawlSchedule, KeepChange, NewSchedule, ScheduleId};

use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the crawl schedules
#[utoipa::path(get, path = "/v1/crawl-schedules", tag = "crawls", params(Paging),
    responses((status = OK, description = "A page of schedules", body = Paged<CrawlSchedule>)))]
pub async fn list_crawl_schedules(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<CrawlSchedule>>> {
    paging.list(|after, limit| engine.crawls.schedules(after, limit), |schedule| schedule.id).await
}

/// Crawl a site now, and again at an interval
#[utoipa::path(post, path = "/v1/crawl-schedules", tag = "crawls", request_body = NewSchedule,
    responses((status = CREATED, description = "The schedule", body = CrawlSchedule)))]
pub async fn add_crawl_schedule(
    State(engine): State<Engine>,
    Json(new): Json<NewSchedule>,
) -> Result<(StatusCode, Json<CrawlSchedule>)> {
    Ok((StatusCode::CREATED, Json(engine.crawls.add_schedule(new).await?)))
}

/// Show a crawl schedule
#[utoipa::path(get, path = "/v1/crawl-schedules/{id}", tag = "crawls", params(("id" = i64, Path)),
    responses((status = OK, description = "The schedule", body = CrawlSchedule)))]
pub async fn get_crawl_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
) -> Result<Json<CrawlSchedule>> {
    Ok(Json(engine.crawls.schedule(id).await?))
}

/// Change how many of its crawls a schedule keeps
///
/// Those past the new number are removed at once, except its newest `finished` crawl. Crawls that
/// release 0.1.0 started belong to no schedule: they are not counted, and are not removed.
#[utoipa::path(patch, path = "/v1/crawl-schedules/{id}", tag = "crawls", params(("id" = i64, Path)),
    request_body = KeepChange,
    responses((status = OK, description = "The schedule", body = CrawlSchedule)))]
pub async fn change_crawl_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
    Json(change): Json<KeepChange>,
) -> Result<Json<CrawlSchedule>> {
    Ok(Json(engine.crawls.change_schedule(id, change).await?))
}

/// Remove a schedule, and keep its crawls
#[utoipa::path(delete, path = "/v1/crawl-schedules/{id}", tag = "crawls", params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
pub async fn remove_crawl_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
) -> Result<StatusCode> {
    engine.crawls.remove_schedule(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
