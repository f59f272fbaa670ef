use askama::Template;
use axum::extract::State;
use axum::response::{Redirect, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlSchedule, ScheduleId};
use serde::Deserialize;

use super::crawl::failed_downloads;
use super::start::{CrawlForm, REPEATS};
use crate::extract::{Path, Query};
use crate::pages::PageLayout;
use crate::pages::badge::HasBadge;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::pages::wording::{DurationWords, NumberWords, Sentences, TimeWords};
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

impl<'a> CrawlsPage<'a> {
    async fn read(engine: &Engine, layout: &'a PageLayout, after: i64) -> Result<Self> {
        let part = engine.crawls.list(after, ROWS).await?;
        let hint = "Enter a site's address above to find its broken and unreachable pages.";
        Ok(Self {
            pager: Pager::of(layout, &part).if_empty("No crawls yet", hint),
            crawls: part.items,
            schedules: engine.crawls.schedules(ScheduleId::default(), MOST_SCHEDULES).await?,
            after,
            form: CrawlForm::default(),
            layout,
        })
    }

    fn is_live(&self) -> bool {
        self.crawls.iter().any(|crawl| crawl.state.is_active())
    }
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Query(CrawlsQuery { after }): Query<CrawlsQuery>,
) -> Result<Response> {
    Ok(layout.render("Crawls", &CrawlsPage::read(&engine, &layout, after).await?))
}

pub async fn start(
    State(engine): State<Engine>,
    layout: PageLayout,
    Form(form): Form<CrawlForm>,
) -> Result<Response> {
    let layout = match form.submit(&engine).await {
        Ok(path) => return form::redirect(&path),
        Err(error) => layout.with_error(error)?,
    };
    let page = CrawlsPage::read(&engine, &layout, 0).await?;
    Ok(layout.render("Crawls", &CrawlsPage { form, ..page }))
}

pub async fn remove_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
) -> Result<Redirect> {
    engine.crawls.remove_schedule(id).await?;
    Ok(Redirect::to("/crawls"))
}
