use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Change, Crawl, CrawlId, Field, PageChange, PageStatus};
use serde::Deserialize;

use super::short;
use crate::extract::{Path, Query};
use crate::pages::PageLayout;
use crate::pages::badge::{Badge, HasBadge};
use crate::pages::pager::{Pager, ROWS};
use crate::pages::wording::{NumberWords, TimeWords};
use crate::problem::Result;

#[derive(Deserialize)]
pub struct CompareQuery {
    with: CrawlId,
    #[serde(default)]
    after: i64,
}

#[derive(Template)]
#[template(path = "compare.html")]
struct ComparePage {
    older: Crawl,
    newer: Crawl,
    changes: Vec<PageChange>,
    pager: Pager,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(id): Path<CrawlId>,
    Query(CompareQuery { with, after }): Query<CompareQuery>,
) -> Result<Response> {
    let older = engine.crawls.get(id.min(with)).await?;
    let newer = engine.crawls.get(id.max(with)).await?;
    let part = engine.crawls.diff(older.id, newer.id, after, ROWS).await?;
    let hint = "Both crawls found the same. Crawl again after the site has changed.";
    let pager = Pager::of(&layout, &part).if_empty("No page differs", hint);
    let title = format!("Comparison of crawls {} and {}", older.id, newer.id);
    Ok(layout.render(&title, &ComparePage { older, newer, changes: part.items, pager }))
}

impl ComparePage {
    /// Each status that either crawl has, with both counts.
    fn counts(&self) -> impl Iterator<Item = (Badge, u64, u64)> {
        let both = |&status: &PageStatus| {
            (status.badge(), self.older.pages[status], self.newer.pages[status])
        };
        PageStatus::ALL.iter().map(both).filter(|&(_, older, newer)| older + newer > 0)
    }
}

fn meaning(change: &Change) -> &'static str {
    match change {
        Change::New => "The site now leads to it.",
        Change::Reached => "The older crawl cannot tell. It may well have been there.",
        Change::Changed => "It has another status, HTTP code, title or target.",
        Change::Fixed => "It works again.",
        Change::Broken => "It worked, and now fails.",
        Change::Gone => "It worked, and no longer exists.",
        Change::Unlinked => "Nothing links to it any more.",
        Change::NotReached => "The newer crawl cannot tell. It may well be fine.",
    }
}

/// The status has columns of its own, and so no label.
fn label(field: &Field) -> Option<&'static str> {
    match field {
        Field::Status => None,
        Field::HttpStatus => Some("HTTP code"),
        Field::Title => Some("Title"),
        Field::RedirectsTo => Some("Target"),
    }
}
