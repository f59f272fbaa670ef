use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::sites::{SiteChange, SiteReport};
use mannerly_policy::Site;

use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// List the sites that have feeds or settings, or were asked lately
#[utoipa::path(get, path = "/v1/sites", tag = "sites", params(Paging),
    responses((status = OK, description = "A page of sites", body = Paged<SiteReport>)))]
pub async fn list_sites(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<SiteReport>>> {
    let read = |after: String, limit| async move { engine.sites.list(Some(&after), limit).await };
    paging.list(read, |report| report.site.to_string()).await
}

/// Show how a site stands
#[utoipa::path(get, path = "/v1/sites/{site}", tag = "sites", params(("site" = String, Path)),
    responses((status = OK, description = "The site", body = SiteReport)))]
pub async fn get_site(
    State(engine): State<Engine>,
    Path(site): Path<Site>,
) -> Result<Json<SiteReport>> {
    Ok(Json(engine.sites.get(&site).await?))
}

/// Change a site's lasting settings
#[utoipa::path(put, path = "/v1/sites/{site}", tag = "sites", params(("site" = String, Path)),
    request_body = Option<SiteChange>,
    responses((status = OK, description = "The site", body = SiteReport)))]
pub async fn set_site(
    State(engine): State<Engine>,
    Path(site): Path<Site>,
    Json(change): Json<SiteChange>,
) -> Result<Json<SiteReport>> {
    Ok(Json(engine.sites.set(&site, change).await?))
}
