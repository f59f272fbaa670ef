use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::crawl::Crawl;
use mannerly_engine::feeds::Overview;
use mannerly_engine::nodes::Node;
use mannerly_engine::serve::Service;
use mannerly_policy::Note;
use mannerly_report::badge::HasBadge;
use mannerly_report::names;
use mannerly_report::wording::{DurationWords, NumberWords, TimeWords};

use super::PageLayout;
use super::feed_badge::HasFeedBadge;
use super::notes::NoteWords;
use crate::problem::Result;

const LISTED: usize = 6;

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage<'a> {
    overview: Overview,
    crawls: Vec<Crawl>,
    nodes: Vec<Node>,
    trouble: Option<Note>,
    layout: &'a PageLayout,
}

pub async fn show(State(service): State<Service>, layout: PageLayout) -> Result<Response> {
    let engine = service.engine();
    let page = OverviewPage {
        overview: engine.feeds.overview(LISTED).await?,
        crawls: engine.crawls.list(0, LISTED).await?.items,
        nodes: engine.nodes.list().await?,
        trouble: service.health().await.err(),
        layout: &layout,
    };
    Ok(layout.render("Overview", &page))
}

impl OverviewPage<'_> {
    fn late(&self) -> String {
        capped(self.overview.late.iter().map(|site| site.feeds).sum())
    }

    fn failing(&self) -> String {
        capped(self.overview.failing_count)
    }

    fn is_well(&self) -> bool {
        let Overview { late, failing, paused, .. } = &self.overview;
        late.is_empty() && failing.is_empty() && paused.is_empty() && self.trouble.is_none()
    }
}

fn capped(feeds: u64) -> String {
    feeds.grouped() + if feeds >= Overview::MOST { "+" } else { "" }
}
