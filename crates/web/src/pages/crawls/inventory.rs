//! A crawl's pages, as a table and as CSV.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{
    self, Crawl, CrawlId, Crawls, PageFailure, PageStatus, Part, without_placeholder,
};
use mannerly_report::badge::HasBadge;
use mannerly_report::meaning;
use mannerly_report::names;
use mannerly_report::wording::NumberWords;
use serde::Deserialize;

use super::crawl::failed_downloads;
use crate::extract::{Query, comma_separated};
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::download::{self, ROWS_AT_ONCE};
use crate::pages::notes::NoteWords;
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

const COLUMNS: &[&str] = &[
    "url",
    "status",
    "http_status",
    "attempts",
    "error",
    "depth",
    "linked_from",
    "redirects_to",
    "content_type",
    "bytes",
    "title",
];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct InventoryQuery {
    #[serde(deserialize_with = "comma_separated")]
    status: Vec<PageStatus>,
    /// With one status of a failed download. Zero stands for no code.
    code: Option<u16>,
    after: i64,
}

impl InventoryQuery {
    fn failure(&self) -> Option<PageFailure> {
        let [status] = self.status[..] else { return None };
        let code = self.code?;
        Some(PageFailure { status, http_status: (code > 0).then_some(code) })
    }

    async fn read(
        &self,
        crawls: &Crawls,
        id: CrawlId,
        limit: usize,
    ) -> mannerly_engine::Result<Part<crawl::Page>> {
        match self.failure() {
            Some(kind) => crawls.failed_pages(id, kind, self.after, limit).await,
            None => crawls.pages(id, &self.status, self.after, limit).await,
        }
    }
}

#[derive(Template)]
#[template(path = "inventory.html")]
struct InventoryPage<'a> {
    crawl: Crawl,
    selection: InventoryQuery,
    query: &'a str,
    /// Only while failed downloads are shown.
    failures: Vec<(PageFailure, u64)>,
    pages: Vec<crawl::Page>,
    pager: Pager,
}

struct Tab {
    label: &'static str,
    statuses: String,
    pages: u64,
    is_current: bool,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Query(selection): Query<InventoryQuery>,
) -> Result<Response> {
    let crawl = engine.crawls.get(id).await?;
    let part = selection.read(&engine.crawls, id, ROWS).await?;
    let mut failures = Vec::new();
    if selection.status == PageStatus::FAILED_DOWNLOADS {
        failures = engine.crawls.failures(id).await?;
    }
    let pager = Pager::of(&layout, &part).if_empty("No such pages", "Choose another status above.");
    let query = layout.uri.query().unwrap_or_default();
    let page = InventoryPage { crawl, selection, query, failures, pages: part.items, pager };
    Ok(layout.render(&format!("Inventory of crawl {id}"), &page))
}

impl InventoryPage<'_> {
    fn tabs(&self) -> Vec<Tab> {
        let tab = |label, statuses: &[PageStatus], pages| Tab {
            label,
            statuses: statuses.iter().map(AsRef::as_ref).collect::<Vec<&str>>().join(","),
            pages,
            is_current: self.selection.status == statuses,
        };
        let counts = self.crawl.pages;
        let failed = failed_downloads(&self.crawl);
        let mut tabs = vec![
            tab("All", &[], counts.total()),
            tab("Failed downloads", &PageStatus::FAILED_DOWNLOADS, failed),
        ];
        let present = PageStatus::ALL.iter().filter(|&&status| counts[status] > 0);
        tabs.extend(present.map(|&status| tab(status.badge().label, &[status], counts[status])));
        tabs
    }
}

/// All of the selection, wherever in it the table was.
pub async fn download(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Query(selection): Query<InventoryQuery>,
) -> Result<Response> {
    engine.crawls.get(id).await?;
    let read = move |after| {
        let (crawls, selection) =
            (engine.crawls.clone(), InventoryQuery { after, ..selection.clone() });
        async move { selection.read(&crawls, id, ROWS_AT_ONCE).await }
    };
    download::csv(&format!("crawl-{id}.csv"), COLUMNS, read).await
}
