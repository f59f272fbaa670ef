//! One URL of an inventory, and the pages that link to it.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{self, Crawl, PageStatus, without_placeholder};
use mannerly_report::badge::HasBadge;
use mannerly_report::names;
use mannerly_report::wording::NumberWords;
use serde::Deserialize;

use super::inventory;
use crate::extract::Query;
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::notes::NoteWords;
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

#[derive(Deserialize)]
pub struct LinksQuery {
    url: String,
    #[serde(default)]
    after: i64,
}

#[derive(Template)]
#[template(path = "links.html")]
struct LinksPage {
    crawl: Crawl,
    target: crawl::Page,
    pages: Vec<crawl::Page>,
    pager: Pager,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Query(LinksQuery { url, after }): Query<LinksQuery>,
) -> Result<Response> {
    let crawl = engine.crawls.get(id).await?;
    let target = match engine.crawls.typed_page(id, &url).await {
        Ok(target) => target,
        Err(error) => {
            let layout = layout.with_error(error)?;
            return inventory::show(
                State(engine),
                layout,
                NamedCrawl(id),
                Query(Default::default()),
            )
            .await;
        }
    };
    let part = engine.crawls.links(id, &target, after, ROWS).await?;
    let hint = "It is where the crawl started, or a sitemap named it.";
    let pager = Pager::of(&layout, &part).if_empty("No page links here", hint);
    let title = without_placeholder(&target.url).to_owned();
    Ok(layout.render(&title, &LinksPage { crawl, target, pages: part.items, pager }))
}
