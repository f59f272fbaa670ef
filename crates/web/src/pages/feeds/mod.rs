mod analytics;
mod list;
mod opml;

use axum::Router;
use axum::middleware::from_fn;
use axum::routing::{get, post};

use crate::app::App;
use crate::auth;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/feeds", get(list::show).post(list::add))
        .route("/feeds/import", post(opml::import))
        .route("/feeds/export", get(opml::export).layer(from_fn(auth::require_full_access)))
        .route("/feeds/{id}", get(analytics::show).post(analytics::act))
}
