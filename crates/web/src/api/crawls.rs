use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlId, CrawlOptions, Page, PageChange, PageStatus};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use crate::app::Routes;
use crate::extract::{Json, Path, Query, comma_separated};
use crate::paging::{List, Paging};
use crate::problem::Result;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list_crawls, start_crawl))
        .routes(routes!(get_crawl, remove_crawl))
        .routes(routes!(cancel_crawl))
        .routes(routes!(resume_crawl))
        .routes(routes!(list_pages))
        .routes(routes!(list_links))
        .routes(routes!(list_changes))
}

/// List the crawls, newest first
#[utoipa::path(get, path = "/v1/crawls", tag = "crawls", params(Paging),
    responses((status = OK, description = "A page of crawls", body = List<Crawl>)))]
async fn list_crawls(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Crawl>>> {
    paging.part(|after, limit| engine.crawls.list(after, limit)).await
}

/// Start a crawl
#[utoipa::path(post, path = "/v1/crawls", tag = "crawls", request_body = CrawlOptions,
    responses((status = ACCEPTED, description = "The crawl, queued", body = Crawl)))]
async fn start_crawl(
    State(engine): State<Engine>,
    Json(options): Json<CrawlOptions>,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.queue(options).await?)))
}

/// Show a crawl
#[utoipa::path(get, path = "/v1/crawls/{id}", tag = "crawls", params(("id" = i64, Path)),
    responses((status = OK, description = "The crawl", body = Crawl)))]
async fn get_crawl(State(engine): State<Engine>, Path(id): Path<CrawlId>) -> Result<Json<Crawl>> {
    Ok(Json(engine.crawls.get(id).await?))
}

/// Remove a crawl that is not running, with its pages
#[utoipa::path(delete, path = "/v1/crawls/{id}", tag = "crawls", params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "Removed")))]
async fn remove_crawl(State(engine): State<Engine>, Path(id): Path<CrawlId>) -> Result<StatusCode> {
    engine.crawls.remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Cancel a crawl
///
/// One that is running stops within a few seconds. One that has ended stays as it is.
#[utoipa::path(post, path = "/v1/crawls/{id}/cancel", tag = "crawls", params(("id" = i64, Path)),
    responses((status = ACCEPTED, description = "The crawl as it is now", body = Crawl)))]
async fn cancel_crawl(
    State(engine): State<Engine>,
    Path(id): Path<CrawlId>,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.cancel(id).await?)))
}

/// Resume a crawl
///
/// For one that has ended, this tries its rate-limited and challenged pages again.
#[utoipa::path(post, path = "/v1/crawls/{id}/resume", tag = "crawls", params(("id" = i64, Path)),
    responses((status = ACCEPTED, description = "The crawl, queued", body = Crawl)))]
async fn resume_crawl(
    State(engine): State<Engine>,
    Path(id): Path<CrawlId>,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.resume(id).await?)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PageFilter {
    /// Only pages with these statuses, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "not_found,failed")]
    status: Vec<PageStatus>,
}

/// List a crawl's pages
#[utoipa::path(get, path = "/v1/crawls/{id}/pages", tag = "crawls",
    params(("id" = i64, Path), PageFilter, Paging),
    responses((status = OK, description = "A part of the inventory", body = List<Page>)))]
async fn list_pages(
    State(engine): State<Engine>,
    Path(id): Path<CrawlId>,
    Query(filter): Query<PageFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Page>>> {
    paging.part(|after, limit| engine.crawls.pages(id, &filter.status, after, limit)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Target {
    /// A URL of the inventory, or its path.
    url: String,
}

/// List the pages that link to a URL
#[utoipa::path(get, path = "/v1/crawls/{id}/links", tag = "crawls",
    params(("id" = i64, Path), Target, Paging),
    responses((status = OK, description = "Some of the pages", body = List<Page>)))]
async fn list_links(
    State(engine): State<Engine>,
    Path(id): Path<CrawlId>,
    Query(target): Query<Target>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Page>>> {
    paging.part(|after, limit| engine.crawls.links(id, &target.url, after, limit)).await
}

/// List the pages that differ in a newer crawl
#[utoipa::path(get, path = "/v1/crawls/{id}/diff/{new}", tag = "crawls",
    params(("id" = i64, Path), ("new" = i64, Path), Paging),
    responses((status = OK, description = "A page of changes", body = List<PageChange>)))]
async fn list_changes(
    State(engine): State<Engine>,
    Path((older, newer)): Path<(CrawlId, CrawlId)>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<PageChange>>> {
    paging.part(|after, limit| engine.crawls.diff(older, newer, after, limit)).await
}
