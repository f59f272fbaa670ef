//! The crawls that a path names, each by its id or as `last`.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use mannerly_engine::crawl::{CrawlId, CrawlName};

use crate::app::App;
use crate::extract::Path;
use crate::problem::{Problem, Result};

pub struct NamedCrawl(pub CrawlId);

impl FromRequestParts<App> for NamedCrawl {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Path(name) = Path::from_request_parts(parts, app).await?;
        Ok(Self(app.service.engine().crawls.named(name).await?))
    }
}

/// The two of a comparison.
pub struct NamedCrawls {
    pub older: CrawlId,
    pub newer: CrawlId,
}

impl FromRequestParts<App> for NamedCrawls {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Path::<(CrawlName, CrawlName)>((older, newer)) =
            Path::from_request_parts(parts, app).await?;
        let crawls = &app.service.engine().crawls;
        Ok(Self { older: crawls.named(older).await?, newer: crawls.named(newer).await? })
    }
}
