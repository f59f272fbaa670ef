use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlOptions, Page, PageStatus};
use serde::Deserialize;
use utoipa::IntoParams;

use super::crawl_paths::CrawlPath;
use crate::extract::{Json, Query, comma_separated};
use crate::named_crawl::NamedCrawl;
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the crawls, newest first
#[utoipa::path(get, path = "/v1/crawls", tag = "crawls", params(Paging),
    responses((status = OK, description = "A page of crawls", body = Paged<Crawl>)))]
pub async fn list_crawls(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Crawl>>> {
    paging.part(|after, limit| engine.crawls.list(after, limit)).await
}

/// Start a crawl
#[utoipa::path(post, path = "/v1/crawls", tag = "crawls", request_body = CrawlOptions,
    responses((status = ACCEPTED, description = "The crawl, queued", body = Crawl)))]
pub async fn start_crawl(
    State(engine): State<Engine>,
    Json(options): Json<CrawlOptions>,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.queue(options).await?)))
}

/// Show a crawl
#[utoipa::path(get, path = "/v1/crawls/{id}", tag = "crawls", params(CrawlPath),
    responses((status = OK, description = "The crawl", body = Crawl)))]
pub async fn get_crawl(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
) -> Result<Json<Crawl>> {
    Ok(Json(engine.crawls.get(id).await?))
}

/// Remove a crawl that is not running, with its pages
#[utoipa::path(delete, path = "/v1/crawls/{id}", tag = "crawls", params(CrawlPath),
    responses((status = NO_CONTENT, description = "Removed")))]
pub async fn remove_crawl(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
) -> Result<StatusCode> {
    engine.crawls.remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Cancel a crawl
///
/// One that is running stops within a few seconds. One that has ended stays as it is.
#[utoipa::path(post, path = "/v1/crawls/{id}/cancel", tag = "crawls", params(CrawlPath),
    responses((status = ACCEPTED, description = "The crawl as it is now", body = Crawl)))]
pub async fn cancel_crawl(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.cancel(id).await?)))
}

/// Resume a crawl
///
/// For one that has ended, this retries what a rate limit, a bot check, a 403, a 5xx or a network
/// error kept from it.
#[utoipa::path(post, path = "/v1/crawls/{id}/resume", tag = "crawls", params(CrawlPath),
    responses((status = ACCEPTED, description = "The crawl, queued", body = Crawl)))]
pub async fn resume_crawl(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
) -> Result<(StatusCode, Json<Crawl>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.crawls.resume(id).await?)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageFilter {
    /// Only pages with these statuses, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "not_found,failed")]
    status: Vec<PageStatus>,
}

/// List a crawl's pages
#[utoipa::path(get, path = "/v1/crawls/{id}/pages", tag = "crawls",
    params(CrawlPath, PageFilter, Paging),
    responses((status = OK, description = "A part of the inventory", body = Paged<Page>)))]
pub async fn list_pages(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(filter): Query<PageFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Page>>> {
    paging.part(|after, limit| engine.crawls.pages(id, &filter.status, after, limit)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LinkTarget {
    /// A URL of the inventory, or its path.
    url: String,
}

/// List the pages that link to a URL
#[utoipa::path(get, path = "/v1/crawls/{id}/links", tag = "crawls",
    params(CrawlPath, LinkTarget, Paging),
    responses((status = OK, description = "Some of the pages", body = Paged<Page>)))]
pub async fn list_links(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(target): Query<LinkTarget>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Page>>> {
    let target = engine.crawls.typed_page(id, &target.url).await?;
    paging.part(|after, limit| engine.crawls.links(id, &target, after, limit)).await
}
