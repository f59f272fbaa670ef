//! One crawl: live while it runs, and then what it found.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlId, CrawlOptions, CrawlState, PageFailure, PageStatus};
use mannerly_policy::Site;
use mannerly_report::badge::HasBadge;
use mannerly_report::meaning;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use serde::Deserialize;

use super::audit::Audit;
use super::start::{KEEPS, REPEATS, schedule};
use crate::extract::Query;
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::chart::Shares;
use crate::pages::form::{self, Form};
use crate::problem::{Problem, Result};
use crate::report::{self, ReportQuery};

/// How far back to look for crawls to compare with.
const EARLIER_CRAWLS: usize = 500;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum CrawlAction {
    Cancel,
    Resume,
    Again,
    Schedule {
        every: String,
        #[serde(default)]
        keep: String,
    },
}

#[derive(Template)]
#[template(path = "crawl.html")]
struct CrawlPage<'a> {
    crawl: &'a Crawl,
    /// `None` while it is under way.
    audit: Option<Audit<'a>>,
    failures: Vec<(PageFailure, u64)>,
    /// Of the same site or folder, newest first.
    earlier: Vec<Crawl>,
    site: Option<Site>,
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
) -> Result<Response> {
    let crawl = engine.crawls.get(id).await?;
    let site = engine.door().governors().site_of(&crawl.url);
    let mut earlier = engine.crawls.list(id.0, EARLIER_CRAWLS).await?.items;
    earlier.retain(|other| match crawl.folder {
        Some(_) => other.url == crawl.url,
        None => engine.door().governors().site_of(&other.url) == site,
    });
    let failures = engine.crawls.failures(id).await?;
    let mut audit = None;
    if !crawl.state.is_active() {
        audit = Some(Audit::read(&engine.crawls, &crawl).await?);
    }
    let page = CrawlPage { crawl: &crawl, audit, failures, earlier, site, layout: &layout };
    Ok(layout.render(&format!("Crawl {id}"), &page))
}

pub async fn download_report(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(ReportQuery { format }): Query<ReportQuery>,
) -> Result<Response> {
    report::download(&engine.crawls, id, format).await
}

pub async fn act(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Form(action): Form<CrawlAction>,
) -> Result<Response> {
    match perform(&engine, id, action).await {
        Ok(path) => form::redirect(&path),
        Err(error) => show(State(engine), layout.with_error(error)?, NamedCrawl(id)).await,
    }
}

async fn perform(engine: &Engine, id: CrawlId, action: CrawlAction) -> Result<String> {
    let crawl = match action {
        CrawlAction::Cancel => engine.crawls.cancel(id).await?,
        CrawlAction::Resume => engine.crawls.resume(id).await?,
        CrawlAction::Again => engine.crawls.queue(options_again(engine, id).await?).await?,
        CrawlAction::Schedule { every, keep } => {
            return schedule(engine, options_again(engine, id).await?, &every, &keep).await;
        }
    };
    Ok(format!("/crawls/{}", crawl.id))
}

/// A crawl's own limits win over its site's, so any that exceed the site's are dropped here.
async fn options_again(engine: &Engine, id: CrawlId) -> Result<CrawlOptions> {
    if engine.crawls.get(id).await?.folder.is_some() {
        let why = "a folder is audited on the command line, with `mannerly crawl ./FOLDER`";
        return Err(Problem::invalid("folder_crawl", why));
    }
    let mut options = engine.crawls.options(id).await?;
    if let Some(site) = engine.door().governors().site_of(&options.check()?) {
        let set = engine.sites.settings(&site).await?;
        options.connections.take_if(|own| set.connections.is_some_and(|most| most < own.get()));
        options.max_rate.take_if(|own| set.max_rate.is_some_and(|most| most < *own));
    }
    Ok(options)
}

impl CrawlPage<'_> {
    fn name(&self) -> &str {
        let address = self.crawl.url[url::Position::BeforeHost..].trim_end_matches('/');
        self.crawl.folder.as_deref().unwrap_or(address)
    }

    fn shares(&self) -> Shares {
        PageStatus::ALL.iter().map(|&status| (status.badge(), self.crawl.pages[status])).collect()
    }

    fn can_resume(&self) -> bool {
        self.crawl.state != CrawlState::Finished || self.crawl.pages.out_of_reach() > 0
    }

    fn duration(&self) -> Duration {
        Duration::try_from_secs_f64(self.crawl.seconds).unwrap_or_default()
    }
}

pub fn failed_downloads(crawl: &Crawl) -> u64 {
    PageStatus::FAILED_DOWNLOADS.iter().map(|&status| crawl.pages[status]).sum()
}
