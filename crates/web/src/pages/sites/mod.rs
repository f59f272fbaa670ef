mod activity;
mod list;
mod site;

use axum::Router;
use axum::routing::get;
use mannerly_engine::Engine;
use mannerly_policy::Site;
use url::Url;

use crate::app::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/sites", get(list::show).post(list::change_optout))
        .route("/sites/{site}", get(site::show).post(site::save))
}

fn is_opted_out(engine: &Engine, site: &Site) -> bool {
    let verdict = Url::parse(&format!("https://{site}/")).map(|home| engine.door().check(&home));
    matches!(verdict, Ok(Err(mannerly_fetch::Error::OptedOut { .. })))
}
