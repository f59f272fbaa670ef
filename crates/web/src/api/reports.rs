use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;

use super::crawl_paths::CrawlPath;
use crate::extract::Query;
use crate::named_crawl::NamedCrawl;
use crate::problem::Result;
use crate::report::{self, ReportQuery};

/// Download a crawl's report
///
/// One HTML file that stands alone, Markdown for a pull request, or JUnit XML for a CI server. The
/// report of a crawl that has not ended says so, and has no findings.
#[utoipa::path(get, path = "/v1/crawls/{id}/report", tag = "crawls", params(CrawlPath, ReportQuery),
    responses((status = OK, description = "The report, as an attachment",
        content((String = "text/html"), (String = "text/markdown"), (String = "application/xml")))))]
pub async fn get_report(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(ReportQuery { format }): Query<ReportQuery>,
) -> Result<Response> {
    report::download(&engine.crawls, id, format).await
}
