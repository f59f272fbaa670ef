//! `mannerly crawls`

mod against_baseline;
mod diff;
mod findings;
pub mod foreground;
pub mod gate;
pub mod names;
mod parts;
mod progress;
pub mod report;
mod rows;
mod summary;
mod to_fix;

use clap::Subcommand;
use mannerly_engine::crawl::{CrawlName, Crawls, FailOn, PageStatus};

use self::gate::{Gate, GateFlags};
use self::names::ID_HELP;
use self::parts::{PART, list};
use crate::exit::{CommandError, CommandResult};
use crate::interrupt;
use crate::output::Output;

#[derive(Subcommand)]
pub enum CrawlsCommand {
    /// List the crawls, newest first
    List,
    /// Show what a crawl found to fix, its score, its coverage and its advice
    Show {
        #[arg(help = ID_HELP)]
        id: CrawlName,
    },
    /// List what a crawl found wrong, with the page and the line to edit
    Findings(findings::FindingsCommand),
    /// List a crawl's pages
    Pages {
        #[arg(help = ID_HELP)]
        id: CrawlName,
        /// The failed downloads: not_found, failed, rate_limited and challenged
        #[arg(long)]
        failed: bool,
        /// The pages with one of these statuses
        #[arg(long, value_name = "STATUS,…", value_delimiter = ',', value_parser = names::status)]
        status: Vec<PageStatus>,
    },
    /// List the pages that link or redirect to a URL
    Links {
        #[arg(help = ID_HELP)]
        id: CrawlName,
        /// A URL, a path on the crawled site, or a file of the audited folder
        url: String,
    },
    /// List what changed from one crawl to another
    Diff(diff::DiffCommand),
    /// Write a crawl's report: HTML to hand over, Markdown for a pull request, or JUnit XML
    Report(report::ReportCommand),
    /// Go on with a crawl, with its options; if it has ended, retry what a rate limit, bot check, 403, 5xx or network error kept from it
    Resume {
        #[arg(help = ID_HELP)]
        id: CrawlName,
        /// Exit with 4 for these statuses and severities too
        #[arg(long, value_name = "STATUS|SEVERITY,…", value_delimiter = ',')]
        fail_on: Vec<FailOn>,
        #[command(flatten)]
        gate: GateFlags,
    },
    /// Stop a crawl that another process runs; it can be resumed
    Cancel {
        #[arg(help = ID_HELP)]
        id: CrawlName,
    },
    /// Delete a crawl with its pages and findings
    Remove {
        #[arg(help = ID_HELP)]
        id: CrawlName,
    },
}

impl CrawlsCommand {
    pub async fn run(self, crawls: &Crawls, out: &mut Output) -> CommandResult {
        match self {
            Self::List => {
                let if_empty = "No crawls. `mannerly crawl URL` starts one.";
                list(out, if_empty, |after| crawls.list(after, PART)).await
            }
            Self::Show { id } => {
                let crawl = crawls.get(crawls.named(id).await?).await?;
                summary::print(crawls, &crawl, None, summary::ErrorPlace::InSummary, out).await
            }
            Self::Findings(command) => command.run(crawls, out).await,
            Self::Pages { id, failed, status } => {
                let statuses = if failed { only_failed(status)? } else { status };
                let id = crawls.named(id).await?;
                list(out, "No such pages.", |after| crawls.pages(id, &statuses, after, PART)).await
            }
            Self::Links { id, url } => {
                let id = crawls.named(id).await?;
                let target = crawls.typed_page(id, &url).await?;
                let if_empty = "No page of this crawl links to it.";
                list(out, if_empty, |after| crawls.links(id, &target, after, PART)).await
            }
            Self::Diff(command) => command.run(crawls, out).await,
            Self::Report(command) => command.run(crawls, out).await,
            Self::Resume { id, fail_on, gate } => {
                let id = crawls.named(id).await?;
                let gate = Gate { also_fail_on: fail_on, ..gate.open(crawls.config())? };
                let interrupt = interrupt::token()?;
                let crawler = crawls.resume_here(id).await?;
                foreground::run(crawls, crawler, gate, interrupt, out).await
            }
            Self::Cancel { id } => {
                let id = crawls.named(id).await?;
                let crawl = crawls.cancel(id).await?;
                if crawl.state.is_active() {
                    out.line(&crawl, format_args!("Crawl {id} will stop in a moment."))
                } else {
                    out.line(&crawl, format_args!("Crawl {id} is {}.", crawl.state))
                }
            }
            Self::Remove { id } => {
                let id = crawls.named(id).await?;
                let crawl = crawls.remove(id).await?;
                crawls.finish_removals().await?;
                out.line(&crawl, format_args!("Removed crawl {id} of {}", crawl.url))
            }
        }
    }
}

/// With both `--failed` and `--status`, a page has to match both.
fn only_failed(mut statuses: Vec<PageStatus>) -> Result<Vec<PageStatus>, CommandError> {
    if statuses.is_empty() {
        return Ok(PageStatus::FAILED_DOWNLOADS.to_vec());
    }
    statuses.retain(|status| PageStatus::FAILED_DOWNLOADS.contains(status));
    if statuses.is_empty() {
        return Err(CommandError::usage(
            "no status given is a failed download; leave out --failed",
        ));
    }
    Ok(statuses)
}
