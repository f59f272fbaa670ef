//! Running a crawl while its user watches.

use std::io::{self, IsTerminal};

use mannerly_engine::crawl::{Crawl, CrawlSnapshot, CrawlState, Crawler, Crawls, FailOn};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{progress, summary};
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{self, Output};

pub async fn run(
    crawls: &Crawls,
    crawler: Crawler,
    fail_on: &[FailOn],
    interrupt: CancellationToken,
    out: &mut Output,
) -> CommandResult {
    let snapshots = crawler.watch();
    if !io::stderr().is_terminal() {
        tokio::spawn(log_waits(snapshots.clone()));
    }
    let run = async { tokio::spawn(crawler.run(interrupt)).await.map_err(CommandError::failed) };
    let crawl = output::progress::during(run, || progress::line(&snapshots.borrow())).await??;
    match summary::print(crawls, &crawl, out).await {
        // The status tells of the crawl, whether or not anyone reads the summary.
        Ok(_) | Err(CommandError::OutputClosed) => exit_status(&crawl, fail_on),
        failure => failure,
    }
}

fn exit_status(crawl: &Crawl, fail_on: &[FailOn]) -> CommandResult {
    let is_found = |unwanted: &FailOn| match *unwanted {
        FailOn::Status(status) => crawl.pages[status] > 0,
        FailOn::Severity(severity) => crawl.findings[severity] > 0,
    };
    Ok(match crawl.state {
        CrawlState::Interrupted | CrawlState::Cancelled => ExitStatus::Interrupted,
        _ if let Some(error) = &crawl.error => return Err(CommandError::failed(error)),
        _ if fail_on.iter().any(is_found) => ExitStatus::FailOnFound,
        _ if crawl.incomplete => ExitStatus::Partial,
        _ => ExitStatus::Done,
    })
}

/// Without a terminal there is no progress line to tell of a wait.
async fn log_waits(mut snapshots: watch::Receiver<CrawlSnapshot>) {
    let mut logged = None;
    while snapshots.changed().await.is_ok() {
        let wait = snapshots.borrow_and_update().live.waiting.as_ref().map(progress::waiting);
        if let Some(wait) = wait
            && logged.as_ref() != Some(&wait)
        {
            tracing::warn!("{wait}");
            logged = Some(wait);
        }
    }
}
