//! Running a crawl in front of its user.

use std::io::{self, IsTerminal};

use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlState, Crawler, PageStatus, Snapshot, Waiting};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::report;
use crate::exit::{Failure, Outcome, Status};
use crate::output::{Output, ProgressLine};

pub async fn conduct(
    engine: &Engine,
    crawler: Crawler,
    fail_on: &[PageStatus],
    interrupt: CancellationToken,
    out: &mut Output,
) -> Outcome {
    let fail_on = [fail_on, crawler.fail_on()].concat();
    let snapshots = crawler.watch();
    if !io::stderr().is_terminal() {
        tokio::spawn(log_waits(snapshots.clone()));
    }
    let run = async { tokio::spawn(crawler.run(interrupt)).await.map_err(Failure::failed) };
    let crawl = ProgressLine::during(run, || progress(&snapshots.borrow())).await??;
    match report::print(engine, &crawl, out).await {
        // The status tells of the crawl, whether or not anyone reads the report.
        Ok(_) | Err(Failure::OutputClosed) => status(crawl, &fail_on),
        failure => failure,
    }
}

fn status(crawl: Crawl, fail_on: &[PageStatus]) -> Outcome {
    Ok(match crawl.state {
        CrawlState::Interrupted | CrawlState::Cancelled => Status::Interrupted,
        _ if let Some(error) = crawl.error => return Err(Failure::failed(error)),
        _ if fail_on.iter().any(|&status| crawl.pages[status] > 0) => Status::FailOnFound,
        _ if crawl.pages.out_of_reach() > 0 => Status::Partial,
        _ => Status::Done,
    })
}

pub fn progress(Snapshot { pages, live }: &Snapshot) -> String {
    let found = pages.total();
    let mut line = format!(
        "{} of {found} pages, {} of {} connections, {}/s",
        found - pages.pending,
        live.connections,
        live.max_connections,
        live.rate
    );
    line.extend(live.pace.map(|pace| format!(" (the site accepts {pace})")));
    line.extend(live.waiting.as_ref().map(|wait| format!(", {}", waiting(wait))));
    line
}

fn waiting(Waiting { reason, until }: &Waiting) -> String {
    format!("waiting until {until}: {reason}")
}

/// Without a terminal there is no progress line to tell of a wait.
async fn log_waits(mut snapshots: watch::Receiver<Snapshot>) {
    let mut told = None;
    while snapshots.changed().await.is_ok() {
        let wait = snapshots.borrow_and_update().live.waiting.as_ref().map(waiting);
        if let Some(wait) = wait.filter(|wait| told.as_ref() != Some(wait)) {
            tracing::warn!("{wait}");
            told = Some(wait);
        }
    }
}
