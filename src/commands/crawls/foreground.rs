//! Running a crawl while its user watches.

use std::io::{self, IsTerminal};

use mannerly_engine::crawl::{
    BaselineComparison, Crawl, CrawlSnapshot, CrawlState, Crawler, Crawls, FailOn,
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::gate::Gate;
use super::progress;
use super::summary::{self, ErrorPlace};
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{self, Output};

pub async fn run(
    crawls: &Crawls,
    crawler: Crawler,
    gate: Gate,
    interrupt: CancellationToken,
    out: &mut Output,
) -> CommandResult {
    let snapshots = crawler.watch();
    if !io::stderr().is_terminal() {
        tokio::spawn(log_waits(snapshots.clone()));
    }
    let run = async { tokio::spawn(crawler.run(interrupt)).await.map_err(CommandError::failed) };
    let crawl = output::progress::during(run, || progress::line(&snapshots.borrow())).await??;

    let comparison = match gate.baseline {
        Some(baseline) => crawls.compare_with_baseline(crawl.id, baseline).await?,
        None => None,
    };
    let comparison = comparison.as_ref();
    let mut unwritten = Vec::new();
    for report in &gate.reports {
        unwritten.extend(report.write(crawls, crawl.id, comparison).await.err());
    }
    match summary::print(crawls, &crawl, comparison, ErrorPlace::OnStandardError, out).await {
        // The status tells of the crawl, whether or not anyone reads the summary.
        Ok(_) | Err(CommandError::OutputClosed) => {}
        failure => return failure,
    }
    if let Some(error) = unwritten.into_iter().next() {
        if let Some(cause) = &crawl.error {
            tracing::error!("{cause}");
        }
        return Err(error);
    }
    let fail_on = [gate.also_fail_on, crawls.options(crawl.id).await?.fail_on].concat();
    exit_status(&crawl, comparison, &fail_on)
}

fn exit_status(
    crawl: &Crawl,
    baseline: Option<&BaselineComparison>,
    fail_on: &[FailOn],
) -> CommandResult {
    let findings = baseline.map_or(crawl.findings, |comparison| comparison.new);
    let is_found = |unwanted: &FailOn| match *unwanted {
        FailOn::Status(status) => crawl.pages[status] > 0,
        FailOn::Severity(severity) => findings[severity] > 0,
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
