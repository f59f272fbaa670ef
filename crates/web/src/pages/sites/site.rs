use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::Crawl;
use mannerly_engine::sites::{Period, SiteChange, SiteReport};
use mannerly_policy::{Site, Time};
use serde::Deserialize;

use super::activity::Activity;
use super::is_opted_out;
use crate::extract::{Path, Query};
use crate::pages::badge::Badged;
use crate::pages::form::{self, Form};
use crate::pages::wording::{Moment, Number, Span, Words};
use crate::pages::{Frame, Page};
use crate::problem::Result;

/// How far back to look for the site's last crawl.
const RECENT_CRAWLS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    period: Option<Period>,
    saved: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    connections: String,
    max_rate: String,
}

#[derive(Template)]
#[template(path = "site.html")]
struct SitePage {
    report: SiteReport,
    activity: Activity,
    form: SettingsForm,
    last_crawl: Option<Crawl>,
    is_opted_out: bool,
    saved: bool,
    error: Option<String>,
    now: Time,
}

impl SitePage {
    async fn read(engine: &Engine, site: &Site, view: View) -> Result<Self> {
        let (report, set) = (engine.sites.get(site).await?, engine.sites.settings(site).await?);
        let mut crawls = engine.crawls.list(0, RECENT_CRAWLS).await?.items.into_iter();
        let is_here =
            |crawl: &Crawl| engine.door().sites().of(&crawl.url).as_ref() == Some(&report.site);
        Ok(Self {
            activity: Activity::read(engine, site, view.period).await?,
            form: SettingsForm {
                connections: set.connections.map(|most| most.to_string()).unwrap_or_default(),
                max_rate: set.max_rate.map(|most| most.to_string()).unwrap_or_default(),
            },
            last_crawl: crawls.find(is_here),
            is_opted_out: is_opted_out(engine, site),
            saved: view.saved,
            error: None,
            now: engine.now(),
            report,
        })
    }
}

pub async fn show(
    State(engine): State<Engine>,
    frame: Frame,
    Path(site): Path<Site>,
    Query(view): Query<View>,
) -> Result<Page> {
    Ok(frame.around(site.as_str(), &SitePage::read(&engine, &site, view).await?))
}

pub async fn save(
    State(engine): State<Engine>,
    frame: Frame,
    Path(site): Path<Site>,
    Form(form): Form<SettingsForm>,
) -> Result<Response> {
    let saved = async {
        let change = SiteChange {
            connections: Some(form::connections(&form.connections)?),
            max_rate: Some(form::rate(&form.max_rate)?),
        };
        Ok(format!("/sites/{}?saved=true#settings", engine.sites.set(&site, change).await?.site))
    };
    form::conclude(saved.await, |error| async {
        let page = SitePage::read(&engine, &site, View::default()).await?;
        Ok(frame.around(site.as_str(), &SitePage { form, error: Some(error), ..page }))
    })
    .await
}
