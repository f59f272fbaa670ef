//! The sites, and the domains that are opted out.

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::Engine;
use mannerly_engine::sites::{OptOut, SiteReport};
use mannerly_policy::{Site, Time};
use serde::Deserialize;

use super::is_opted_out;
use crate::extract::Query;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::pages::wording::{Moment, Number, Words};
use crate::pages::{Frame, Page};
use crate::problem::{Problem, Result};

#[derive(Default, Deserialize)]
pub struct Place {
    after: Option<String>,
    optouts_after: Option<String>,
    /// A site to go to.
    site: Option<String>,
}

#[derive(Deserialize)]
pub struct OptOutChange {
    domain: String,
    #[serde(default)]
    remove: bool,
}

#[derive(Template)]
#[template(path = "sites.html")]
struct SitesPage<'a> {
    engine: &'a Engine,
    sites: Vec<SiteReport>,
    pager: Pager,
    optouts: Vec<OptOut>,
    error: Option<String>,
    now: Time,
}

pub async fn show(
    State(engine): State<Engine>,
    frame: Frame,
    Query(place): Query<Place>,
) -> Result<Response> {
    let error = match place.site.as_deref().map(str::parse::<Site>) {
        Some(Ok(site)) => return Ok(Redirect::to(&format!("/sites/{site}")).into_response()),
        Some(Err(error)) => Some(error.to_string()),
        None => None,
    };
    Ok(page(&engine, &frame, place, error).await?.into_response())
}

pub async fn change_optout(
    State(engine): State<Engine>,
    frame: Frame,
    Form(change): Form<OptOutChange>,
) -> Result<Response> {
    let done = match change.remove {
        true => engine.optouts.remove(&change.domain).await,
        false => engine.optouts.add(&change.domain).await.map(|(optout, _)| optout),
    };
    let path = done.map(|_| "/sites#opt-outs".to_owned()).map_err(Problem::from);
    form::conclude(path, |error| page(&engine, &frame, Place::default(), Some(error))).await
}

async fn page(engine: &Engine, frame: &Frame, place: Place, error: Option<String>) -> Result<Page> {
    let sites = engine.sites.list(place.after.as_deref(), ROWS).await?;
    let optouts = engine.optouts.list(place.optouts_after.as_deref(), ROWS).await?;
    let pager = Pager::after_last(frame, &sites, |report| report.site.clone())
        .or_else("No sites yet", "Add a feed or start a crawl, and its site appears here.");
    Ok(frame.around("Sites", &SitesPage { engine, sites, pager, optouts, error, now: frame.now }))
}
