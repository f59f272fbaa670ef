//! `mannerly crawls findings`

use clap::Args;
use mannerly_engine::crawl::{
    Crawl, CrawlName, CrawlState, Crawls, FindingCode, FindingFilter, Severity,
};

use super::names::{self, ID_HELP};
use super::parts::{PART, list};
use crate::exit::CommandResult;
use crate::output::Output;

#[derive(Args)]
pub struct FindingsCommand {
    #[arg(help = ID_HELP)]
    id: CrawlName,
    /// Those with one of these severities: error, warning, unknown
    #[arg(long, value_name = "SEVERITY,…", value_delimiter = ',', value_parser = names::severity)]
    severity: Vec<Severity>,
    /// Those with one of these codes, like broken_link
    #[arg(long, value_name = "CODE,…", value_delimiter = ',', value_parser = names::code)]
    code: Vec<FindingCode>,
    /// Those to fix on this page: a URL, or a path on the crawled site
    #[arg(long, value_name = "URL")]
    page: Option<String>,
}

impl FindingsCommand {
    pub async fn run(self, crawls: &Crawls, out: &mut Output) -> CommandResult {
        let crawl = crawls.get(crawls.named(self.id).await?).await?;
        warn_unless_reviewed(&crawl);
        let filter = FindingFilter {
            severities: self.severity,
            codes: self.code,
            page: self.page,
            group: None,
        };
        let if_empty = match crawl.findings.total() {
            0 => "No findings.".to_owned(),
            _ => format!("No such findings. `mannerly crawls findings {}` lists all.", crawl.id),
        };
        list(out, &if_empty, |after| crawls.findings(crawl.id, &filter, after, PART)).await
    }
}

/// An empty list must not pass for a sound site.
pub fn warn_unless_reviewed(crawl: &Crawl) {
    if let Some(why) = why_unreviewed(crawl) {
        tracing::warn!("{why}");
    }
}

pub fn why_unreviewed(crawl: &Crawl) -> Option<String> {
    if crawl.is_reviewed {
        return None;
    }
    let id = crawl.id;
    let why = match crawl.state {
        CrawlState::Queued | CrawlState::Running => "they are worked out when it ends".to_owned(),
        CrawlState::Interrupted | CrawlState::Cancelled | CrawlState::Failed => {
            format!("it stopped early; `mannerly crawls resume {id}` goes on")
        }
        CrawlState::Finished | CrawlState::GaveUp => {
            "an older release stored it; crawl the site again".to_owned()
        }
    };
    Some(format!("Crawl {id} has no findings: {why}."))
}
