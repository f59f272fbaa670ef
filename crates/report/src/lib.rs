//! A crawl's report: one file for a colleague, a pull request or a CI server.
//!
//! [`render`] reads the crawl in parts. It counts everything, and keeps only what it will list.
//! The web pages take their words for crawls from here, so that both say the same.

pub mod badge;
mod baseline;
mod by_page;
mod by_target;
mod changes;
mod excerpt;
mod failures;
mod format;
mod gap;
mod html;
mod junit;
mod markdown;
pub mod meaning;
pub mod names;
mod parts;
mod report;
pub mod text;
pub mod wording;

pub use by_target::target_of;
pub use format::ReportFormat;
use mannerly_engine::crawl::{BaselineComparison, CrawlId, Crawls};
use mannerly_engine::{Error, Result};
use mannerly_policy::Note;

use self::baseline::Baseline;

pub async fn render(
    crawls: &Crawls,
    id: CrawlId,
    baseline: Option<&BaselineComparison>,
    format: ReportFormat,
) -> Result<String> {
    let crawl = crawls.get(id).await?;
    let baseline = baseline.map(Baseline::new);
    let baseline = baseline.as_ref();
    let report = match format {
        ReportFormat::Html => html::render(crawls, &crawl, baseline).await?,
        ReportFormat::Markdown => markdown::render(crawls, &crawl, baseline).await?,
        ReportFormat::Junit => junit::render(crawls, &crawl, baseline).await?,
    };
    // Resuming a crawl takes its findings away, and the report would pass for a clean one.
    if crawl.is_reviewed && crawls.get(id).await? != crawl {
        let why = format!("crawl {id} was resumed while its report was made; ask for it again");
        return Err(Error::Conflict(Note::new("crawl_running", why)));
    }
    Ok(report)
}
