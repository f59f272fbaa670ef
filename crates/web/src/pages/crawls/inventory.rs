//! A crawl's pages, as a table and as CSV.

use std::io;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{self, Crawl, CrawlId, Failure, PageStatus, Part};
use mannerly_formats::spreadsheet;
use serde::Deserialize;

use super::crawl::{failed_downloads, meaning};
use super::short;
use crate::extract::{Path, Query, comma_separated};
use crate::pages::badge::Badged;
use crate::pages::download::{ROWS_AT_ONCE, attachment};
use crate::pages::pager::{Pager, ROWS};
use crate::pages::wording::{Number, Words};
use crate::pages::{Frame, Page};
use crate::problem::Result;

const COLUMNS: [&str; 11] = [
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
pub struct Selection {
    #[serde(deserialize_with = "comma_separated")]
    status: Vec<PageStatus>,
    /// With one status of a failed download. Zero stands for no code.
    code: Option<u16>,
    after: i64,
}

impl Selection {
    fn failure(&self) -> Option<Failure> {
        let (&[status], Some(code)) = (&self.status[..], self.code) else { return None };
        Some(Failure { status, http_status: (code > 0).then_some(code) })
    }

    async fn read(
        &self,
        engine: &Engine,
        id: CrawlId,
        limit: usize,
    ) -> mannerly_engine::Result<Part<crawl::Page>> {
        match self.failure() {
            Some(kind) => engine.crawls.failed_pages(id, kind, self.after, limit).await,
            None => engine.crawls.pages(id, &self.status, self.after, limit).await,
        }
    }
}

#[derive(Template)]
#[template(path = "inventory.html")]
struct InventoryPage<'a> {
    crawl: Crawl,
    selection: Selection,
    query: &'a str,
    /// Only while failed downloads are shown.
    failures: Vec<(Failure, u64)>,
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
    frame: Frame,
    Path(id): Path<CrawlId>,
    Query(selection): Query<Selection>,
) -> Result<Page> {
    let crawl = engine.crawls.get(id).await?;
    let part = selection.read(&engine, id, ROWS).await?;
    let failures = match selection.status == PageStatus::FAILED_DOWNLOADS {
        true => engine.crawls.failures(id).await?,
        false => Vec::new(),
    };
    let pager = Pager::of(&frame, &part).or_else("No such pages", "Choose another status above.");
    let query = frame.uri.query().unwrap_or_default();
    let page = InventoryPage { crawl, selection, query, failures, pages: part.items, pager };
    Ok(frame.around(&format!("Inventory of crawl {id}"), &page))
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
    Path(id): Path<CrawlId>,
    Query(selection): Query<Selection>,
) -> Result<Response> {
    engine.crawls.get(id).await?;
    let start = Selection { after: 0, ..selection };
    Ok(attachment(&format!("crawl-{id}.csv"), "text/csv", start, move |selection| {
        next_piece(engine.clone(), id, selection)
    }))
}

async fn next_piece(
    engine: Engine,
    id: CrawlId,
    selection: Selection,
) -> io::Result<(Vec<u8>, Option<Selection>)> {
    let mut piece = Vec::new();
    if selection.after == 0 {
        piece.extend(spreadsheet::BYTE_ORDER_MARK.bytes());
        spreadsheet::write_heading(&mut piece, &COLUMNS)?;
    }
    let part = selection.read(&engine, id, ROWS_AT_ONCE).await.map_err(io::Error::other)?;
    spreadsheet::write_rows(&mut piece, &COLUMNS, &part.items)?;
    Ok((piece, part.has_more.then_some(Selection { after: part.next, ..selection })))
}
