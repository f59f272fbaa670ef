use askama::Template;
use axum::extract::State;
use axum::response::{Redirect, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlSchedule, ScheduleId};
use mannerly_report::badge::HasBadge;
use mannerly_report::names;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use serde::Deserialize;

use super::crawl::failed_downloads;
use super::start::{CrawlForm, KEEPS, REPEATS};
use crate::extract::{Path, Query};
use crate::pages::PageLayout;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

const MOST_SCHEDULES: usize = 500;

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
    layout: &'a PageLayout,
}

impl CrawlsPage<'_> {
    fn is_live(&self) -> bool {
        self.crawls.iter().any(|crawl| crawl.state.is_active())
    }
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Query(CrawlsQuery { after }): Query<CrawlsQuery>,
) -> Result<Response> {
    render(&engine, &layout, after, CrawlForm::default()).await
}

pub async fn start(
    State(engine): State<Engine>,
    layout: PageLayout,
    Form(form): Form<CrawlForm>,
) -> Result<Response> {
    match form.submit(&engine).await {
        Ok(path) => form::redirect(&path),
        Err(error) => render(&engine, &layout.with_error(error)?, 0, form).await,
    }
}

async fn render(
    engine: &Engine,
    layout: &PageLayout,
    after: i64,
    form: CrawlForm,
) -> Result<Response> {
    let part = engine.crawls.list(after, ROWS).await?;
    let schedules = engine.crawls.schedules(ScheduleId::default(), MOST_SCHEDULES).await?;
    let hint = "Enter a site's address above to find what to fix on it.";
    let pager = Pager::of(layout, &part).if_empty("No crawls yet", hint);
    let page = CrawlsPage { crawls: part.items, schedules, pager, after, form, layout };
    Ok(layout.render("Crawls", &page))
}

pub async fn remove_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
) -> Result<Redirect> {
    engine.crawls.remove_schedule(id).await?;
    Ok(Redirect::to("/crawls"))
}
