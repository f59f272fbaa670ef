//! A crawl's report as a download, for the API and the pages alike.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use mannerly_engine::crawl::{CrawlId, Crawls};
use mannerly_report::ReportFormat;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::problem::Result;

/// A client that shows the report in spite of its disposition keeps it out of our origin.
const POLICY: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// `html` unless it is given. The endings `md` and `xml` may stand for the other two.
    #[serde(default)]
    pub format: ReportFormat,
}

pub async fn download(crawls: &Crawls, id: CrawlId, format: ReportFormat) -> Result<Response> {
    let report = mannerly_report::render(crawls, id, None, format).await?;
    let name = format!("crawl-{id}-report.{}", format.ending());
    let headers = [
        (CONTENT_TYPE, format!("{}; charset=utf-8", format.media_type())),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        (CONTENT_SECURITY_POLICY, POLICY.to_owned()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (CACHE_CONTROL, "no-store".to_owned()),
    ];
    Ok((headers, report).into_response())
}
