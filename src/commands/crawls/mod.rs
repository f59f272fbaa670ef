//! `mannerly crawls`

mod conduct;
mod report;
mod rows;

use clap::Subcommand;
use mannerly_engine::crawl::{CrawlId, PageStatus, Part};
use mannerly_engine::{Engine, Result};

pub use self::conduct::conduct;
use crate::exit::{Failure, Outcome, Status};
use crate::interrupt;
use crate::output::{List, Output, Row};

const PART: usize = 1000;

#[derive(Subcommand)]
pub enum Crawls {
    /// List the crawls, newest first
    List,
    /// Show a crawl's counts, its broken pages and its advice
    Show {
        /// As `crawls list` shows it
        id: CrawlId,
    },
    /// List a crawl's pages
    Pages {
        /// As `crawls list` shows it
        id: CrawlId,
        /// The failed downloads: not_found, failed, rate_limited and challenged
        #[arg(long)]
        failed: bool,
        /// The pages with one of these statuses
        #[arg(long, value_name = "STATUS,…", value_delimiter = ',', value_parser = status)]
        status: Vec<PageStatus>,
    },
    /// List the pages that link or redirect to a URL
    Links {
        /// As `crawls list` shows it
        id: CrawlId,
        /// A URL, or a path on the crawled site
        url: String,
    },
    /// List what changed from one crawl to another
    Diff {
        /// The older crawl's id
        old: CrawlId,
        /// The newer crawl's id
        new: CrawlId,
    },
    /// Go on with a crawl that stopped, or try its rate_limited and challenged pages again
    Resume {
        /// As `crawls list` shows it
        id: CrawlId,
        /// Exit with 4 for these statuses too
        #[arg(long, value_name = "STATUS,…", value_delimiter = ',', value_parser = status)]
        fail_on: Vec<PageStatus>,
    },
    /// Stop a crawl that another process runs; it can be resumed
    Cancel {
        /// As `crawls list` shows it
        id: CrawlId,
    },
    /// Delete a crawl with its pages
    Remove {
        /// As `crawls list` shows it
        id: CrawlId,
    },
}

pub fn status(text: &str) -> Result<PageStatus, String> {
    text.trim().to_ascii_lowercase().replace('-', "_").parse().map_err(|_| {
        let names: Vec<_> = PageStatus::ALL.iter().map(AsRef::as_ref).collect();
        format!("the statuses are {}", names.join(", "))
    })
}

impl Crawls {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        match self {
            Self::List => {
                let list = out.list("No crawls. `mannerly crawl URL` starts one.");
                stream(list, |after| engine.crawls.list(after, PART)).await
            }
            Self::Show { id } => report::print(engine, &engine.crawls.get(id).await?, out).await,
            Self::Pages { id, failed, status } => {
                let statuses = match (failed, status.is_empty()) {
                    (true, true) => PageStatus::FAILED_DOWNLOADS.to_vec(),
                    (true, false) => only_failed(status)?,
                    (false, _) => status,
                };
                let list = out.list("No such pages.");
                stream(list, |after| engine.crawls.pages(id, &statuses, after, PART)).await
            }
            Self::Links { id, url } => {
                let list = out.list("No page of this crawl links to it.");
                stream(list, |after| engine.crawls.links(id, &url, after, PART)).await
            }
            Self::Diff { old, new } => {
                let list = out.list("Nothing changed.");
                stream(list, |after| engine.crawls.diff(old, new, after, PART)).await
            }
            Self::Resume { id, fail_on } => {
                let interrupt = interrupt::token()?;
                conduct(engine, engine.crawls.resume_here(id).await?, &fail_on, interrupt, out)
                    .await
            }
            Self::Cancel { id } => {
                let crawl = engine.crawls.cancel(id).await?;
                out.object(&crawl, |text| match crawl.state.is_active() {
                    true => text.line(format_args!("Crawl {id} will stop in a moment.")),
                    false => text.line(format_args!("Crawl {id} is {}.", crawl.state)),
                })?;
                Ok(Status::Done)
            }
            Self::Remove { id } => {
                let crawl = engine.crawls.remove(id).await?;
                out.object(&crawl, |text| {
                    text.line(format_args!("Removed crawl {id} of {}", crawl.url))
                })?;
                Ok(Status::Done)
            }
        }
    }
}

/// Each filter narrows the list.
fn only_failed(mut statuses: Vec<PageStatus>) -> Result<Vec<PageStatus>, Failure> {
    statuses.retain(|status| PageStatus::FAILED_DOWNLOADS.contains(status));
    if statuses.is_empty() {
        return Err(Failure::usage("no status given is a failed download; leave out --failed"));
    }
    Ok(statuses)
}

async fn stream<T: Row, F>(mut list: List<'_, T>, read: impl Fn(i64) -> F) -> Outcome
where
    F: Future<Output = Result<Part<T>>>,
{
    let mut after = Some(0);
    while let Some(start) = after {
        let part = read(start).await?;
        list.extend(&part.items)?;
        after = part.has_more.then_some(part.next);
    }
    list.finish()?;
    Ok(Status::Done)
}
