use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Finding, FindingCode, FindingFilter, Severity};
use serde::Deserialize;
use utoipa::IntoParams;

use super::crawl_paths::CrawlPath;
use crate::extract::{Json, Query, comma_separated};
use crate::named_crawl::NamedCrawl;
use crate::paging::{Paged, Paging};
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    /// Only findings of these severities, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "error,warning")]
    severity: Vec<Severity>,
    /// Only findings with these codes, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "broken_link,broken_asset")]
    code: Vec<FindingCode>,
    /// Only findings on this page, stylesheet or sitemap: its URL, or its path.
    #[param(example = "/")]
    page: Option<String>,
}

/// List a crawl's findings
///
/// Errors come first, and the findings about one target stand together. They are worked out when a
/// crawl ends, so the list is empty while it runs, and if it was interrupted or cancelled.
#[utoipa::path(get, path = "/v1/crawls/{id}/findings", tag = "crawls",
    params(CrawlPath, FindingQuery, Paging),
    responses((status = OK, description = "A page of findings", body = Paged<Finding>)))]
pub async fn list_findings(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(FindingQuery { severity, code, page }): Query<FindingQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Finding>>> {
    let filter = FindingFilter { severities: severity, codes: code, page, group: None };
    paging.part(|after, limit| engine.crawls.findings(id, &filter, after, limit)).await
}
