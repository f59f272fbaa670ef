use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlSchedule};
use mannerly_report::badge::HasBadge;
use mannerly_report::names;
use mannerly_report::wording::{DurationWords, NumberWords, TimeWords};
use serde::Deserialize;

use super::crawl::failed_downloads;
use super::options;
use super::schedules::{self, KEEPS, REPEATS};
use super::start::CrawlForm;
use crate::extract::Query;
use crate::pages::PageLayout;
use crate::pages::flash::Typed;
use crate::pages::form::Form;
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

#[derive(Deserialize)]
pub struct CrawlsQuery {
    #[serde(default)]
    after: i64,
}

#[derive(Template)]
#[template(path = "crawls.html")]
struct CrawlsPage<'a> {
    crawls: Vec<Crawl>,
    schedules: Vec<CrawlSchedule>,
    pager: Pager,
    after: i64,
    form: CrawlForm,
    has_mistake: bool,
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Query(CrawlsQuery { after }): Query<CrawlsQuery>,
) -> Result<Response> {
    let part = engine.crawls.list(after, ROWS).await?;
    let hint = "Enter a site's address above to find what to fix on it.";
    let typed = layout.typed();
    let page = CrawlsPage {
        pager: Pager::of(&layout, &part).if_empty("No crawls yet", hint),
        crawls: part.items,
        schedules: schedules::all(&engine).await?,
        after,
        has_mistake: typed.is_some(),
        form: typed.unwrap_or_default(),
        layout: &layout,
    };
    Ok(layout.render("Crawls", &page))
}

pub async fn start(State(engine): State<Engine>, Form(form): Form<CrawlForm>) -> impl IntoResponse {
    (Typed::of(&form), form.submit(&engine).await)
}
