//! How the OpenAPI document describes the crawls in a path.
//!
//! They are typed as numbers, so that clients generated from an earlier document keep their types.

use utoipa::IntoParams;

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "handlers read it as a `NamedCrawl`")]
pub struct CrawlPath {
    /// The crawl's id. `last` may stand in its place, for the crawl that was created last.
    id: i64,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "handlers read it as `NamedCrawls`")]
pub struct ComparisonPath {
    /// The older crawl's id, or `last`.
    id: i64,
    /// The newer crawl's id, or `last`.
    new: i64,
}
