//! `mannerly poll`

use clap::Args;
use mannerly_engine::Engine;
use mannerly_engine::articles::ArticleTally;
use mannerly_engine::feeds::{PollProgress, Polled, Which};
use mannerly_policy::words::count;
use serde::Serialize;

use super::articles::{describe_articles, fetch_articles};
use crate::exit::{CommandResult, ExitStatus};
use crate::interrupt;
use crate::output::{Output, Text, progress};

#[derive(Args)]
pub struct PollCommand {
    /// Check every feed that has an active reader, due or not
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct PollResult {
    #[serde(flatten)]
    polled: Polled,
    #[serde(skip_serializing_if = "ArticleTally::is_empty")]
    articles: ArticleTally,
}

impl PollCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        let progress = PollProgress::default();
        let stop = interrupt::token()?;
        let which = if self.all { Which::All } else { Which::Due };
        let job = engine.scheduler.poll(which, progress.clone(), stop.clone());
        let polled = progress::during(job, || progress_line(engine, &progress)).await?;
        let articles = fetch_articles(engine, None, &stop).await?;
        stop.run_until_cancelled(remove_old_crawls(engine)).await.transpose()?;
        out.object(&PollResult { polled, articles }, |text| {
            describe(text, &polled, stop.is_cancelled());
            describe_articles(text, articles);
        })?;
        Ok(exit_status(&polled, stop.is_cancelled()))
    }
}

pub fn exit_status(polled: &Polled, interrupted: bool) -> ExitStatus {
    if interrupted {
        ExitStatus::Interrupted
    } else if polled.left + polled.waiting_for_network + polled.checks.rate_limited == 0 {
        ExitStatus::Done
    } else {
        ExitStatus::Partial
    }
}

/// The poll itself applies the rest of `[retention]`.
async fn remove_old_crawls(engine: &Engine) -> mannerly_engine::Result<()> {
    engine.crawls.apply_retention(engine.config().retention.crawls).await?;
    engine.crawls.finish_removals().await
}

pub fn progress_line(engine: &Engine, progress: &PollProgress) -> String {
    let tally = progress.tally();
    let pause = match &progress.paused(engine.now())[..] {
        [] => String::new(),
        [(site, until)] => format!("; {site} limits requests, waiting until {until}"),
        sites => format!("; waiting for {} sites that limit requests", sites.len()),
    };
    let checks = tally.checks();
    let due = count(progress.due().max(1), "feed");
    format!("{checks} of {due} checked, {} new, {} failed{pause}", tally.new_entries, tally.failed)
}

pub fn describe(text: &mut Text, polled: &Polled, interrupted: bool) {
    let &Polled { checks, left, waiting_for_network } = polled;
    if checks.checks() + left + waiting_for_network == 0 {
        return text.line("No feed is due. `mannerly poll --all` checks them all the same.");
    }
    let outcomes = checks.by_outcome();
    let counts = outcomes.iter().filter(|(_, number)| *number > 0);
    let counts = counts.map(|(outcome, number)| (outcome.as_ref(), number.to_string()));
    text.fields(counts.chain([("new entries", checks.new_entries.to_string())]));
    if checks.failed + checks.disallowed + checks.rate_limited > 0 {
        text.heading("`mannerly feeds show FEED` says what went wrong with a feed.");
    }
    if checks.disallowed > 0 {
        text.line(
            "A disallowed feed is opted out, or at an address that needs --allow-network CIDR.",
        );
    }
    if waiting_for_network > 0 {
        text.heading(format_args!(
            "{} put off for a few minutes: no site answers, so this machine's network seems to be \
             down.",
            count(waiting_for_network, "feed")
        ));
    }
    if left > 0 {
        let cause = if interrupted { "" } else { "; `mannerly sites list` shows the pauses" };
        text.heading(format_args!("{} not reached, and still due{cause}.", count(left, "feed")));
    }
}
