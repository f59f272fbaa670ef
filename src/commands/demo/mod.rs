//! `demo`: the real service, on sample sites and a database of its own.

mod blogs;
mod samples;
mod shop;
mod shop_pages;

use std::net::Ipv4Addr;
use std::num::NonZeroU32;

use clap::Args;
use ipnet::IpNet;
use mannerly_engine::crawl::CrawlOptions;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::ReaderChange;
use mannerly_engine::serve::{self, Service};
use mannerly_engine::{Config, Engine, EngineOptions};
use mannerly_fetch::Clock;
use mannerly_policy::{MINUTE, SECOND};
use mannerly_store::Location;
use mannerly_store::feeds::FeedId;
use mannerly_web::Listeners;
use serde_json::json;
use tempfile::TempDir;
use url::Url;

use self::samples::Samples;
use crate::engine::with_engine;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::interrupt;
use crate::output::Output;

/// Each sample feed, and how many of [`READERS`] follow it.
const FOLLOWED: [(&str, usize); 5] =
    [("moved", 2), ("failing", 1), ("quiet", 1), ("weekly", 3), ("busy", 4)];
const READERS: [&str; 4] = [DEFAULT_READER, "reader-2", "reader-3", "reader-4"];
/// The schedule would leave an hour between checks, so the demo asks for a few.
const EARLY_CHECKS: usize = 3;

#[derive(Args)]
#[command(after_help = "It uses neither your database nor your configuration.")]
pub struct DemoCommand {
    /// Where to serve the pages; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    #[arg(value_parser = super::serve::address)]
    listen: String,
}

impl DemoCommand {
    pub async fn run(self, out: &mut Output) -> CommandResult {
        let folder = TempDir::with_prefix("mannerly-demo-").map_err(|cause| {
            CommandError::failed(format_args!("cannot make a temporary folder: {cause}"))
        })?;
        with_engine(options(&folder), async |engine| self.serve(engine, out).await).await
    }

    async fn serve(self, engine: &Engine, out: &mut Output) -> CommandResult {
        let stop = interrupt::token()?;
        let samples = Samples::start(engine.clock()).await.map_err(CommandError::failed)?;
        let listeners = Listeners::bind(&self.listen, None).await.map_err(CommandError::failed)?;
        let url = listeners.all.url();
        let options = serve::ServiceOptions {
            url: url.clone(),
            public_listener: None,
            public_url: None,
            token: None,
        };
        let service = Service::start(engine, options).await?;
        let feeds = add_feeds_and_crawl(engine, &samples).await?;
        announce(&url, &service.sign_in_url().await?, &samples, out)?;
        let checks = stop.run_until_cancelled(check_early(engine, &feeds));
        let (.., checked) =
            tokio::join!(service.run(&stop), listeners.serve(&service, &stop), checks);
        checked.unwrap_or(Ok(()))?;
        Ok(ExitStatus::Done)
    }
}

fn options(folder: &TempDir) -> EngineOptions {
    let mut config = Config::default();
    // With the usual seven, a page that is always refused would take a minute to show.
    config.crawl.options.max_attempts = NonZeroU32::new(2);
    EngineOptions {
        database: Location::File(folder.path().join("demo.db")),
        config,
        allow_network: vec![IpNet::V4(Ipv4Addr::LOCALHOST.into())],
        clock: Clock::system(),
    }
}

async fn add_feeds_and_crawl(
    engine: &Engine,
    samples: &Samples,
) -> Result<Vec<FeedId>, CommandError> {
    let may_boost = ReaderChange { plan: Some("pro".to_owned()), last_seen: None };
    engine.readers.set(DEFAULT_READER, may_boost).await?;
    let mut feeds = Vec::new();
    for (name, readers) in FOLLOWED {
        for reader in &READERS[..readers] {
            let url = samples.url(name, blogs::FEED);
            feeds.push(engine.subscriptions.add(reader, url, Default::default()).await?.0.id);
        }
    }
    feeds.dedup();
    let url = samples.url("shop", "/").into();
    engine.crawls.queue(CrawlOptions { url, ..CrawlOptions::default() }).await?;
    Ok(feeds)
}

async fn check_early(engine: &Engine, feeds: &[FeedId]) -> Result<(), CommandError> {
    for _ in 0..EARLY_CHECKS {
        tokio::time::sleep(SECOND).await;
        for &feed in feeds {
            engine.scheduler.await_check(feed.into(), MINUTE).await?;
        }
    }
    Ok(())
}

fn announce(url: &Url, sign_in: &Url, samples: &Samples, out: &mut Output) -> CommandResult {
    let shop = samples.url("shop", "/");
    let untidy = samples.url("untidy", blogs::FEED);
    let started = json!({"url": url, "sign_in": sign_in, "shop": shop, "untidy_feed": untidy});
    out.object(&started, |text| {
        text.line(format_args!("Open {sign_in}"));
        text.heading("Five sample feeds are being checked, and a sample shop is being crawled.");
        text.line(format_args!("  The shop, with a rate limiter:  {shop}"));
        text.line(format_args!("  A feed to validate and follow:  {untidy}"));
        text.line("Ctrl-C ends the demo, and removes its database.");
    })
}
