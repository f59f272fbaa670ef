//! A crawl's findings, by target and as CSV.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{
    Crawl, CrawlId, CrawlState, Crawls, Finding, FindingCode, FindingFilter, FindingGroup,
    FindingKind, GroupId, Part, Severity,
};
use mannerly_report::names;
use mannerly_report::wording::NumberWords;
use serde::Deserialize;

use super::finding_list::{FIRST_PAGES, FindingList, Item};
use crate::extract::{Query, comma_separated};
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::download::{self, ROWS_AT_ONCE};
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FindingsQuery {
    #[serde(deserialize_with = "comma_separated")]
    severity: Vec<Severity>,
    #[serde(deserialize_with = "comma_separated")]
    code: Vec<FindingCode>,
    page: Option<String>,
    group: Option<GroupId>,
    after: i64,
}

impl FindingsQuery {
    fn filter(self) -> FindingFilter {
        let Self { severity, code, page, group, .. } = self;
        FindingFilter { severities: severity, codes: code, page, group }
    }
}

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage<'a> {
    crawl: &'a Crawl,
    filter: FindingFilter,
    /// The one whose pages are listed, if the filter names one.
    group: Option<FindingGroup>,
    list: FindingList<'a>,
    /// `None` if the filter has a mistake.
    pager: Option<Pager>,
    layout: &'a PageLayout,
}

struct Tab {
    label: &'static str,
    severity: &'static str,
    findings: u64,
    is_current: bool,
}

pub async fn show(
    State(engine): State<Engine>,
    mut layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Query(query): Query<FindingsQuery>,
) -> Result<Response> {
    let crawl = engine.crawls.get(id).await?;
    let (after, filter) = (query.after, query.filter());
    let (group, items, pager) = match read(&engine.crawls, id, &filter, after).await {
        Ok(Listing { group, items, rows, next }) => {
            let (heading, hint) = if_empty(&crawl, &filter);
            (group, items, Some(Pager::new(&layout, rows, next).if_empty(heading, hint)))
        }
        Err(error) => {
            layout = layout.with_error(error)?;
            (None, Vec::new(), None)
        }
    };
    let list = FindingList { crawl: &crawl, items };
    let page = FindingsPage { crawl: &crawl, filter, group, list, pager, layout: &layout };
    Ok(layout.render(&format!("Findings of crawl {id}"), &page))
}

#[derive(Default)]
struct Listing {
    group: Option<FindingGroup>,
    items: Vec<Item>,
    /// What the cursor counts: findings, or groups.
    rows: usize,
    next: Option<i64>,
}

impl Listing {
    fn of<T>(part: &Part<T>) -> Self {
        Self { rows: part.items.len(), next: part.has_more.then_some(part.next), ..Self::default() }
    }
}

async fn read(crawls: &Crawls, id: CrawlId, filter: &FindingFilter, after: i64) -> Result<Listing> {
    if filter.page.is_some() {
        let part = crawls.findings(id, filter, after, ROWS).await?;
        let listing = Listing::of(&part);
        return Ok(Listing {
            items: part.items.into_iter().map(Item::single).collect(),
            ..listing
        });
    }
    if filter.group.is_some() {
        let groups = crawls.finding_groups(id, filter, 0, 1).await?;
        let Some(group) = groups.items.into_iter().find(|group| Some(group.id) == filter.group)
        else {
            return Ok(Listing::default());
        };
        let part = crawls.findings(id, filter, after, ROWS).await?;
        let listing = Listing { group: Some(group.clone()), ..Listing::of(&part) };
        return Ok(Listing { items: vec![Item::of_group(group, part.items)], ..listing });
    }
    let groups = crawls.finding_groups(id, filter, after, ROWS).await?;
    let mut listing = Listing::of(&groups);
    for group in groups.items {
        let of_group = FindingFilter { group: Some(group.id), ..FindingFilter::default() };
        let first = crawls.findings(id, &of_group, 0, FIRST_PAGES).await?;
        listing.items.push(Item::preview(group, first.items));
    }
    Ok(listing)
}

fn if_empty(crawl: &Crawl, filter: &FindingFilter) -> (&'static str, &'static str) {
    if crawl.findings.total() == 0 {
        nothing_found(crawl)
    } else if filter.page.is_some() {
        ("No such findings on this page", "Check its URL or path.")
    } else {
        ("No such findings", "Choose another severity or kind above.")
    }
}

/// A crawl that saw nothing must not look like a clean site.
pub fn nothing_found(crawl: &Crawl) -> (&'static str, &'static str) {
    match crawl.score {
        None => ("No page was tested", "The crawl could read no HTML page."),
        Some(_) if crawl.incomplete => {
            ("No fault found", "But the crawl saw only a part of the site.")
        }
        Some(_) => ("Nothing to fix", "No fault was found in what was checked."),
    }
}

/// Why a crawl has no findings, if they have not been worked out.
pub fn why_unreviewed(crawl: &Crawl) -> Option<&'static str> {
    (!crawl.is_reviewed).then_some(match crawl.state {
        CrawlState::Queued | CrawlState::Running => {
            "Findings are worked out when a crawl ends, and this one is still under way."
        }
        CrawlState::Interrupted | CrawlState::Cancelled => {
            "This crawl stopped before its findings were worked out. Resume it to get them."
        }
        CrawlState::Failed => {
            "This crawl failed with no findings worked out. Crawl again to get them."
        }
        CrawlState::Finished | CrawlState::GaveUp => {
            "An earlier release stored this crawl, without findings. Crawl again to get them."
        }
    })
}

/// How much of one kind there is. What is unverified is no fault, and is counted in URLs.
pub fn amount(kind: &FindingKind) -> String {
    match kind.code.severity() {
        Severity::Error => kind.findings.of("error"),
        Severity::Warning => kind.findings.of("warning"),
        Severity::Unknown => kind.groups.of("URL"),
    }
}

impl FindingsPage<'_> {
    fn tabs(&self) -> [Tab; 4] {
        let counts = self.crawl.findings;
        let tab = |label, severity: Option<&'static Severity>| Tab {
            label,
            severity: severity.map_or("", AsRef::as_ref),
            findings: severity.map_or(counts.total(), |&severity| counts[severity]),
            is_current: self.filter.severities.iter().eq(severity),
        };
        [
            tab("All", None),
            tab("Errors", Some(&Severity::Error)),
            tab("Warnings", Some(&Severity::Warning)),
            tab("Unverified", Some(&Severity::Unknown)),
        ]
    }

    /// Those of the chosen severities.
    fn kinds(&self) -> impl Iterator<Item = &FindingKind> {
        let chosen = &self.filter.severities;
        let kinds = self.crawl.kinds.iter();
        kinds.filter(move |kind| chosen.is_empty() || chosen.contains(&kind.code.severity()))
    }

    fn query(&self) -> &str {
        self.layout.uri.query().unwrap_or_default()
    }
}

/// All of the selection, wherever in it the list was.
pub async fn download(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(query): Query<FindingsQuery>,
) -> Result<Response> {
    let filter = query.filter();
    let read = move |after| {
        let (crawls, filter) = (engine.crawls.clone(), filter.clone());
        async move { crawls.findings(id, &filter, after, ROWS_AT_ONCE).await }
    };
    download::csv(&format!("crawl-{id}-findings.csv"), Finding::COLUMNS, read).await
}
