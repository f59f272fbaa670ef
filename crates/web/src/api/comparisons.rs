use axum::extract::State;
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::{FindingChange, PageChange, Scores};
use serde::Deserialize;
use utoipa::IntoParams;

use super::crawl_paths::ComparisonPath;
use crate::extract::{Json, Query};
use crate::named_crawl::NamedCrawls;
use crate::paging::{Paged, Paging};
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subject {
    /// With `true`, the answer is that of `/v1/crawls/{id}/diff/{new}/findings`.
    findings: Option<bool>,
}

/// List the pages that differ in a newer crawl
#[utoipa::path(get, path = "/v1/crawls/{id}/diff/{new}", tag = "crawls",
    params(ComparisonPath, Subject, Paging),
    responses((status = OK, description = "A page of changes", body = Paged<PageChange>)))]
pub async fn list_changes(
    State(engine): State<Engine>,
    crawls: NamedCrawls,
    Query(subject): Query<Subject>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    if subject.findings == Some(true) {
        let changes = list_finding_changes(State(engine), crawls, Query(paging));
        return Ok(changes.await?.into_response());
    }
    let NamedCrawls { older, newer } = crawls;
    let changes = paging.part(|after, limit| engine.crawls.diff(older, newer, after, limit));
    Ok(changes.await?.into_response())
}

/// List the findings that are new or mended in a newer crawl
///
/// The new ones come first. A finding is mended only if its page and its target were tested again.
/// A page of this list may be short or empty although more follows.
#[utoipa::path(get, path = "/v1/crawls/{id}/diff/{new}/findings", tag = "crawls",
    params(ComparisonPath, Paging),
    responses((status = OK, description = "A page of changes", body = Paged<FindingChange>)))]
pub async fn list_finding_changes(
    State(engine): State<Engine>,
    NamedCrawls { older, newer }: NamedCrawls,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FindingChange>>> {
    paging.part(|after, limit| engine.crawls.finding_changes(older, newer, after, limit)).await
}

/// Score two crawls over the pages and targets that both tested
///
/// The scores are null if they have no tested page in common. This reads all pages of both.
#[utoipa::path(get, path = "/v1/crawls/{id}/diff/{new}/scores", tag = "crawls",
    params(ComparisonPath),
    responses((status = OK, description = "Both scores", body = Scores)))]
pub async fn get_scores(
    State(engine): State<Engine>,
    NamedCrawls { older, newer }: NamedCrawls,
) -> Result<Json<Scores>> {
    Ok(Json(engine.crawls.scores(older, newer).await?))
}
