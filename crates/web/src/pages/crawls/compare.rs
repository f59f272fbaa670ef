use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{ChangeKind, Crawl, CrawlId, DifferenceField, PageChange, PageStatus};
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

fn meaning(change: &ChangeKind) -> &'static str {
    match change {
        ChangeKind::New => "The site now leads to it.",
        ChangeKind::Reached => "The older crawl cannot tell. It may well have been there.",
        ChangeKind::Changed => "It has another status, HTTP code, title or target.",
        ChangeKind::Fixed => "It works again.",
        ChangeKind::Broken => "It worked, and now fails.",
        ChangeKind::Gone => "It worked, and no longer exists.",
        ChangeKind::Unlinked => "Nothing links to it any more.",
        ChangeKind::NotReached => "The newer crawl cannot tell. It may well be fine.",
    }
}

/// The status has columns of its own, and so no label.
fn label(field: &DifferenceField) -> Option<&'static str> {
    match field {
        DifferenceField::Status => None,
        DifferenceField::HttpStatus => Some("HTTP code"),
        DifferenceField::Title => Some("Title"),
        DifferenceField::RedirectsTo => Some("Target"),
    }
}
