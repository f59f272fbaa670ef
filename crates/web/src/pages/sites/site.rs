use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use mannerly_engine::crawl::Crawl;
use mannerly_engine::sites::{OptOutExtent, Period, SiteChange, SiteReport};
use mannerly_policy::Site;
use mannerly_policy::governor::SiteSettings;
use mannerly_report::badge::HasBadge;
use mannerly_report::wording::{DurationWords, NumberWords, TimeWords};
use serde::{Deserialize, Serialize};

use super::activity::ActivityCharts;
use super::overrides::{self, Override};
use crate::extract::{Path, Query};
use crate::pages::PageLayout;
use crate::pages::flash::{Flash, Typed};
use crate::pages::form::{self, Form};
use crate::problem::Result;

/// How far back to look for the site's crawls.
const RECENT_CRAWLS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SiteQuery {
    period: Option<Period>,
}

#[derive(Serialize, Deserialize)]
pub struct SettingsForm {
    #[serde(default)]
    connections: String,
    #[serde(default)]
    max_rate: String,
}

#[derive(Template)]
#[template(path = "site.html")]
struct SitePage<'a> {
    report: SiteReport,
    activity: ActivityCharts,
    form: SettingsForm,
    last_crawl: Option<Crawl>,
    overrides: Vec<Override>,
    opted_out: Option<OptOutExtent>,
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(site): Path<Site>,
    Query(query): Query<SiteQuery>,
) -> Result<Response> {
    let report = engine.sites.get(&site).await?;
    let site = report.site.clone();
    let crawls = crawls_of(&engine, &site).await?;
    let stored = SettingsForm::of(engine.sites.settings(&site).await?);
    let page = SitePage {
        report,
        activity: ActivityCharts::read(&engine, &site, query.period).await?,
        form: layout.typed().unwrap_or(stored),
        overrides: overrides::find(&engine, &site, &crawls).await?,
        last_crawl: crawls.into_iter().next(),
        opted_out: engine.optouts.extents(vec![site.clone()]).await?.remove(&site),
        layout: &layout,
    };
    Ok(layout.render(site.as_str(), &page))
}

pub async fn save(
    State(engine): State<Engine>,
    Path(site): Path<Site>,
    Form(form): Form<SettingsForm>,
) -> impl IntoResponse {
    (Typed::of(&form), form.submit(&engine, &site).await)
}

impl SettingsForm {
    fn of(settings: SiteSettings) -> Self {
        Self {
            connections: settings.connections.map(|most| most.to_string()).unwrap_or_default(),
            max_rate: settings.max_rate.map(|most| most.to_string()).unwrap_or_default(),
        }
    }

    async fn submit(&self, engine: &Engine, site: &Site) -> Result<Response> {
        let connections = Some(form::connections(&self.connections)?);
        let max_rate = Some(form::rate(&self.max_rate)?);
        let site = engine.sites.set(site, SiteChange { connections, max_rate }).await?.site;

        let crawls = crawls_of(engine, &site).await?;
        let flash = if overrides::find(engine, &site, &crawls).await?.is_empty() {
            Flash::done("Saved. It holds from now on, also for work under way.")
        } else {
            Flash::warning("Saved, but a crawl or schedule overrides it with a limit of its own.")
        };
        Ok(flash.on(&format!("/sites/{site}")))
    }
}

/// Newest first.
async fn crawls_of(engine: &Engine, site: &Site) -> Result<Vec<Crawl>> {
    let mut crawls = engine.crawls.list(0, RECENT_CRAWLS).await?.items;
    crawls.retain(|crawl| engine.door().governors().site_of(&crawl.url).as_ref() == Some(site));
    Ok(crawls)
}
