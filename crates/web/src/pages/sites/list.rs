//! The sites, and the domains that are opted out.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::sites::{OptOut, SiteReport};
use mannerly_policy::Site;
use mannerly_report::wording::{NumberWords, Sentences, TimeWords};
use serde::Deserialize;

use super::is_opted_out;
use crate::extract::Query;
use crate::pages::PageLayout;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

#[derive(Default, Deserialize)]
pub struct SitesQuery {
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
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    mut layout: PageLayout,
    Query(query): Query<SitesQuery>,
) -> Result<Response> {
    match query.site.as_deref().map(str::parse::<Site>) {
        Some(Ok(site)) => return form::redirect(&format!("/sites/{site}")),
        Some(Err(error)) => layout.error = Some(error.to_string()),
        None => {}
    }
    let sites = engine.sites.list(query.after.as_deref(), ROWS).await?;
    let optouts = engine.optouts.list(query.optouts_after.as_deref(), ROWS).await?;
    let next = sites.get(ROWS - 1).map(|last| &last.site);
    let pager = Pager::new(&layout, sites.len(), next)
        .if_empty("No sites yet", "Add a feed or start a crawl, and its site appears here.");
    let page = SitesPage { engine: &engine, sites, pager, optouts, layout: &layout };
    Ok(layout.render("Sites", &page))
}

pub async fn change_optout(
    State(engine): State<Engine>,
    layout: PageLayout,
    Form(change): Form<OptOutChange>,
) -> Result<Response> {
    let done = if change.remove {
        engine.optouts.remove(&change.domain).await
    } else {
        engine.optouts.add(&change.domain).await.map(|(optout, _)| optout)
    };
    let Err(error) = done else { return form::redirect("/sites#opt-outs") };
    show(State(engine), layout.with_error(error)?, Query(SitesQuery::default())).await
}
