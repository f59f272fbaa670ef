mod compare;
mod crawl;
mod inventory;
mod links;
mod list;
mod start;

use axum::Router;
use axum::routing::{get, post};
use mannerly_engine::crawl::Crawl;

use crate::app::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/crawls", get(list::show).post(list::start))
        .route("/crawls/schedules/{id}/remove", post(list::remove_schedule))
        .route("/crawls/{id}", get(crawl::show).post(crawl::act))
        .route("/crawls/{id}/inventory", get(inventory::show))
        .route("/crawls/{id}/inventory.csv", get(inventory::download))
        .route("/crawls/{id}/links", get(links::show))
        .route("/crawls/{id}/compare", get(compare::show))
}

/// A URL on the crawl's own origin is shown as its path.
fn short<'a>(crawl: &Crawl, url: &'a str) -> &'a str {
    let path = url.strip_prefix(&crawl.url[..url::Position::BeforePath]);
    path.filter(|path| path.starts_with('/')).unwrap_or(url)
}
