//! The form that starts a crawl.

use mannerly_engine::Engine;
use mannerly_engine::crawl::{Check, CrawlOptions, NewSchedule};
use serde::Deserialize;

use crate::pages::form;
use crate::problem::{Problem, Result};

/// The value and the label of each choice.
pub const REPEATS: [(&str, &str); 4] = [
    ("1h", "Every hour"),
    ("1day", "Every day"),
    ("7days", "Every week"),
    ("30days", "Every 30 days"),
];

/// The same for the crawls that a schedule keeps. The first is the usual one.
pub const KEEPS: [(&str, &str); 4] = [
    ("30", "Last 30 crawls"),
    ("7", "Last 7 crawls"),
    ("365", "Last 365 crawls"),
    ("all", "All crawls"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CrawlForm {
    pub url: String,
    pub every: String,
    pub keep: String,
    pub connections: String,
    pub max_rate: String,
    pub max_pages: String,
    pub max_depth: String,
    pub include: String,
    pub exclude: String,
    pub map: String,
    pub render: bool,
    pub subdomains: bool,
    pub ignore_robots: bool,
    pub follow_nofollow: bool,
    pub skip_assets: bool,
    pub skip_outside: bool,
    pub skip_fragments: bool,
    pub ignore: String,
}

impl CrawlForm {
    /// Returns the path of the page that shows what was started.
    pub async fn submit(&self, engine: &Engine) -> Result<String> {
        let options = self.options()?;
        match self.every.as_str() {
            "" => Ok(format!("/crawls/{}", engine.crawls.queue(options).await?.id)),
            every => schedule(engine, options, every, &self.keep).await,
        }
    }

    fn skips(&self, check: Check) -> bool {
        match check {
            Check::Assets => self.skip_assets,
            Check::Outside => self.skip_outside,
            Check::Fragments => self.skip_fragments,
        }
    }

    fn options(&self) -> Result<CrawlOptions> {
        let lines = |text: &str| {
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
        };
        Ok(CrawlOptions {
            url: self.url.clone(),
            connections: form::connections(&self.connections)?,
            max_rate: form::rate(&self.max_rate)?,
            max_pages: form::optional(&self.max_pages, "the pages must be a number, 1 or more")?,
            max_depth: form::optional(&self.max_depth, "the depth must be a number, 0 or more")?,
            include: lines(&self.include),
            exclude: lines(&self.exclude),
            map: lines(&self.map),
            render: self.render,
            subdomains: self.subdomains,
            ignore_robots: self.ignore_robots,
            follow_nofollow: self.follow_nofollow,
            skip: Check::ALL.iter().copied().filter(|&check| self.skips(check)).collect(),
            ignore: lines(&self.ignore),
            ..CrawlOptions::default()
        })
    }
}

pub async fn schedule(
    engine: &Engine,
    options: CrawlOptions,
    every: &str,
    keep: &str,
) -> Result<String> {
    let every = humantime::parse_duration(every);
    let every = every.map_err(|error| Problem::invalid("invalid_form", error))?;
    let keep = match keep {
        "all" => None,
        number => form::optional(number, "the crawls to keep must be a number, 1 or more")?
            .or_else(NewSchedule::usual_keep),
    };
    engine.crawls.add_schedule(NewSchedule { every, keep, options }).await?;
    Ok("/crawls".to_owned())
}
