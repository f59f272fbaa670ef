//! `mannerly readers refresh`

use mannerly_engine::Engine;
use mannerly_engine::articles::ArticleTally;
use mannerly_engine::feeds::{PollProgress, Polled, ReaderRefresh};
use mannerly_policy::words::count;
use serde::Serialize;

use super::articles::{describe_articles, fetch_articles};
use super::poll;
use crate::exit::CommandResult;
use crate::interrupt;
use crate::output::{Output, progress};

#[derive(Serialize)]
struct Refreshed {
    #[serde(flatten)]
    counts: ReaderRefresh,
    /// Without the checks that another process has made.
    #[serde(flatten)]
    polled: Polled,
    #[serde(skip_serializing_if = "ArticleTally::is_empty")]
    articles: ArticleTally,
}

pub async fn refresh_reader(engine: &Engine, out: &mut Output, name: &str) -> CommandResult {
    let progress = PollProgress::default();
    let stop = interrupt::token()?;
    let job = engine.scheduler.refresh_reader(name, progress.clone(), stop.clone());
    let (counts, polled) = progress::during(job, || poll::progress_line(engine, &progress)).await?;
    let articles = fetch_articles(engine, None, &stop).await?;
    out.object(&Refreshed { counts, polled, articles }, |text| {
        text.line(format_args!(
            "{} to check; {} checked in the last 5 minutes.",
            count(counts.requested, "feed"),
            counts.fresh
        ));
        if polled.checks.checks() + polled.left + polled.waiting_for_network > 0 {
            poll::describe(text, &polled, stop.is_cancelled());
        }
        describe_articles(text, articles);
    })?;
    Ok(poll::exit_status(&polled, stop.is_cancelled()))
}
