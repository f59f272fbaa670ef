//! The form that starts a crawl.

use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Check, CrawlOptions};
use serde::{Deserialize, Serialize};

use super::schedules;
use crate::pages::form;
use crate::problem::Result;

#[derive(Default, Serialize, Deserialize)]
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
    pub host: String,
    pub ignore_param: String,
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
    pub async fn submit(&self, engine: &Engine) -> Result<Response> {
        let options = self.options()?;
        if !self.every.is_empty() {
            return schedules::add(engine, options, &self.every, &self.keep).await;
        }
        let crawl = engine.crawls.queue(options).await?;
        Ok(form::redirect(&format!("/crawls/{}", crawl.id)))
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
            host: lines(&self.host),
            ignore_param: lines(&self.ignore_param),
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
