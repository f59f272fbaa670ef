//! One crawl: live while it runs, and then what it found.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlSchedule, CrawlState, PageFailure, PageStatus};
use mannerly_policy::Site;
use mannerly_policy::crawl::outage::OPTED_OUT;
use mannerly_report::badge::HasBadge;
use mannerly_report::meaning;
use mannerly_report::wording::{DurationWords, NumberWords, TimeWords};

use super::audit::Audit;
use super::options;
use super::schedules::{self, KEEPS, REPEATS};
use crate::extract::Query;
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::chart::Shares;
use crate::pages::notes::NoteWords;
use crate::pages::sites::overrides;
use crate::problem::Result;
use crate::report::{self, ReportQuery};

/// How far back to look for crawls to compare with.
const EARLIER_CRAWLS: usize = 500;

#[derive(Template)]
#[template(path = "crawl.html")]
struct CrawlPage<'a> {
    crawl: &'a Crawl,
    options: Vec<String>,
    /// Its own limits that are higher than its site's.
    overrides: Option<String>,
    /// `None` while it is under way.
    audit: Option<Audit<'a>>,
    failures: Vec<(PageFailure, u64)>,
    /// Of the same start URL, newest first.
    earlier: Vec<Crawl>,
    schedules: Vec<CrawlSchedule>,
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
    let mut earlier = engine.crawls.history(id, EARLIER_CRAWLS).await?;
    earlier.retain(|other| other.id != id);
    let options = engine.crawls.options(id).await?;
    let of_site = site.as_ref().map(|site| engine.door().governors().settings(site));
    let overrides = of_site.and_then(|settings| overrides::above(&options, settings));
    let mut schedules = schedules::all(&engine).await?;
    // A check compiles patterns, so only this URL's schedules get one.
    schedules.retain(|schedule| schedule.options.start_url().is_ok_and(|start| start == crawl.url));
    schedules.retain(|schedule| schedule.options.check().is_ok());
    let failures = engine.crawls.failures(id).await?;
    let mut audit = None;
    if !crawl.state.is_active() {
        audit = Some(Audit::read(&engine.crawls, &crawl).await?);
    }
    let page = CrawlPage {
        crawl: &crawl,
        options: options::in_words(&options),
        overrides,
        audit,
        failures,
        earlier,
        schedules,
        site,
        layout: &layout,
    };
    Ok(layout.render(&format!("Crawl {id}"), &page))
}

pub async fn download_report(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(ReportQuery { format }): Query<ReportQuery>,
) -> Result<Response> {
    report::download(&engine.crawls, id, format).await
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
        match self.crawl.state {
            CrawlState::Finished => self.crawl.advice.iter().any(|note| note.code == "resume"),
            CrawlState::Failed => self.crawl.incomplete,
            _ => true,
        }
    }

    fn why_incomplete(&self) -> String {
        const CUT_SHORT: &str = "The crawl was cut short, so there may be more to fix.";
        match (&self.crawl.error, self.crawl.pages.out_of_reach()) {
            (Some(error), _) if error.code == OPTED_OUT => {
                format!("{CUT_SHORT} It can be resumed once the opt-out has ended.")
            }
            (Some(_), _) => CUT_SHORT.to_owned(),
            (None, 0) => "The crawl saw only what stands in front of the site.".to_owned(),
            (None, kept) => {
                let pages = kept.of("page");
                format!("The site kept {pages} from the crawl, so there may be more to fix.")
            }
        }
    }

    fn duration(&self) -> Duration {
        Duration::try_from_secs_f64(self.crawl.seconds).unwrap_or_default()
    }
}

pub fn failed_downloads(crawl: &Crawl) -> u64 {
    PageStatus::FAILED_DOWNLOADS.iter().map(|&status| crawl.pages[status]).sum()
}
