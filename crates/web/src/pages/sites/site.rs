use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::Crawl;
use mannerly_engine::sites::{Period, SiteChange, SiteReport, Sites};
use mannerly_policy::Site;
use mannerly_report::badge::HasBadge;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use serde::Deserialize;

use super::activity::ActivityCharts;
use super::is_opted_out;
use crate::extract::{Path, Query};
use crate::pages::PageLayout;
use crate::pages::form::{self, Form};
use crate::problem::Result;

/// How far back to look for the site's last crawl.
const RECENT_CRAWLS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SiteQuery {
    period: Option<Period>,
    saved: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    connections: String,
    max_rate: String,
}

impl SettingsForm {
    async fn save(&self, sites: &Sites, site: &Site) -> Result<SiteReport> {
        let connections = Some(form::connections(&self.connections)?);
        let max_rate = Some(form::rate(&self.max_rate)?);
        Ok(sites.set(site, SiteChange { connections, max_rate }).await?)
    }
}

#[derive(Template)]
#[template(path = "site.html")]
struct SitePage<'a> {
    report: SiteReport,
    activity: ActivityCharts,
    form: SettingsForm,
    last_crawl: Option<Crawl>,
    is_opted_out: bool,
    saved: bool,
    layout: &'a PageLayout,
}

impl<'a> SitePage<'a> {
    async fn read(
        engine: &Engine,
        layout: &'a PageLayout,
        site: &Site,
        query: SiteQuery,
    ) -> Result<Self> {
        let report = engine.sites.get(site).await?;
        let set = engine.sites.settings(site).await?;
        let mut crawls = engine.crawls.list(0, RECENT_CRAWLS).await?.items.into_iter();
        let is_here = |crawl: &Crawl| {
            engine.door().governors().site_of(&crawl.url).as_ref() == Some(&report.site)
        };
        Ok(Self {
            activity: ActivityCharts::read(engine, site, query.period).await?,
            form: SettingsForm {
                connections: set.connections.map(|most| most.to_string()).unwrap_or_default(),
                max_rate: set.max_rate.map(|most| most.to_string()).unwrap_or_default(),
            },
            last_crawl: crawls.find(is_here),
            is_opted_out: is_opted_out(engine, site),
            saved: query.saved,
            layout,
            report,
        })
    }
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(site): Path<Site>,
    Query(query): Query<SiteQuery>,
) -> Result<Response> {
    Ok(layout.render(site.as_str(), &SitePage::read(&engine, &layout, &site, query).await?))
}

pub async fn save(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(site): Path<Site>,
    Form(form): Form<SettingsForm>,
) -> Result<Response> {
    let layout = match form.save(&engine.sites, &site).await {
        Ok(saved) => return form::redirect(&format!("/sites/{}?saved=true#settings", saved.site)),
        Err(error) => layout.with_error(error)?,
    };
    let page = SitePage::read(&engine, &layout, &site, SiteQuery::default()).await?;
    Ok(layout.render(site.as_str(), &SitePage { form, ..page }))
}
