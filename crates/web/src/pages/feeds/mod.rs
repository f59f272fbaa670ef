mod analytics;
mod list;
mod opml;

use axum::Router;
use axum::routing::{get, post};

use crate::app::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/feeds", get(list::show).post(list::add))
        .route("/feeds/import", post(opml::import))
        .route("/feeds/export", get(opml::export))
        .route("/feeds/{id}", get(analytics::show).post(analytics::act))
}
