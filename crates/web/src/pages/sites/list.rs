//! The sites, and the domains that are opted out.

use std::collections::HashMap;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::sites::{OptOut, OptOutExtent, SiteReport};
use mannerly_policy::Site;
use mannerly_report::wording::{NumberWords, TimeWords};
use serde::Deserialize;

use super::optouts::OptOutForm;
use crate::extract::Query;
use crate::pages::PageLayout;
use crate::pages::form;
use crate::pages::pager::{Pager, ROWS};
use crate::problem::{Problem, Result};

#[derive(Default, Deserialize)]
pub struct SitesQuery {
    after: Option<String>,
    optouts_after: Option<String>,
    /// A site to go to.
    site: Option<String>,
}

#[derive(Template)]
#[template(path = "sites.html")]
struct SitesPage<'a> {
    sites: Vec<SiteReport>,
    opted_out: HashMap<Site, OptOutExtent>,
    pager: Pager,
    optouts: Vec<OptOut>,
    form: OptOutForm,
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    mut layout: PageLayout,
    Query(query): Query<SitesQuery>,
) -> Result<Response> {
    match query.site.as_deref().map(str::parse::<Site>) {
        Some(Ok(site)) => return Ok(form::redirect(&format!("/sites/{site}"))),
        Some(Err(error)) => layout = layout.with_error(Problem::invalid("bad_site", error))?,
        None => {}
    }
    let sites = engine.sites.list(query.after.as_deref(), ROWS).await?;
    let optouts = engine.optouts.list(query.optouts_after.as_deref(), ROWS).await?;
    let next = sites.get(ROWS - 1).map(|last| &last.site);
    let pager = Pager::new(&layout, sites.len(), next)
        .if_empty("No sites yet", "Add a feed or start a crawl, and its site appears here.");
    let names = sites.iter().map(|report| report.site.clone()).collect();
    let opted_out = engine.optouts.extents(names).await?;
    let form = layout.typed().unwrap_or_default();
    let page = SitesPage { sites, opted_out, pager, optouts, form, layout: &layout };
    Ok(layout.render("Sites", &page))
}
