use askama::Template;
use axum::extract::State;
use axum::response::{Redirect, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlSchedule, ScheduleId};
use mannerly_policy::Time;

use super::crawl::failed_downloads;
use super::start::{CrawlForm, REPEATS};
use crate::extract::{Path, Query};
use crate::pages::badge::Badged;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, Place, ROWS};
use crate::pages::wording::{Moment, Number, Span, Words};
use crate::pages::{Frame, Page};
use crate::problem::Result;

const MOST_SCHEDULES: usize = 500;

#[derive(Template)]
#[template(path = "crawls.html")]
struct CrawlsPage {
    crawls: Vec<Crawl>,
    schedules: Vec<CrawlSchedule>,
    pager: Pager,
    after: i64,
    form: CrawlForm,
    error: Option<String>,
    now: Time,
}

impl CrawlsPage {
    async fn read(engine: &Engine, frame: &Frame, after: i64) -> Result<Self> {
        let part = engine.crawls.list(after, ROWS).await?;
        let hint = "Enter a site's address above to find its broken and unreachable pages.";
        Ok(Self {
            pager: Pager::of(frame, &part).or_else("No crawls yet", hint),
            crawls: part.items,
            schedules: engine.crawls.schedules(ScheduleId::default(), MOST_SCHEDULES).await?,
            after,
            form: CrawlForm::default(),
            error: None,
            now: frame.now,
        })
    }

    fn is_live(&self) -> bool {
        self.crawls.iter().any(|crawl| crawl.state.is_active())
    }
}

pub async fn show(
    State(engine): State<Engine>,
    frame: Frame,
    Query(place): Query<Place<i64>>,
) -> Result<Page> {
    Ok(frame.around("Crawls", &CrawlsPage::read(&engine, &frame, place.after.unwrap_or(0)).await?))
}

pub async fn start(
    State(engine): State<Engine>,
    frame: Frame,
    Form(form): Form<CrawlForm>,
) -> Result<Response> {
    form::conclude(form.submit(&engine).await, |error| async {
        let page = CrawlsPage::read(&engine, &frame, 0).await?;
        Ok(frame.around("Crawls", &CrawlsPage { form, error: Some(error), ..page }))
    })
    .await
}

pub async fn remove_schedule(
    State(engine): State<Engine>,
    Path(id): Path<ScheduleId>,
) -> Result<Redirect> {
    engine.crawls.remove_schedule(id).await?;
    Ok(Redirect::to("/crawls"))
}
