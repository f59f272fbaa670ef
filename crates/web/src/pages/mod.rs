//! The pages for people. Each is a handler here, and a template in `templates`.

mod assets;
mod back;
mod bot;
mod chart;
mod crawls;
mod download;
mod feed_badge;
mod feeds;
mod flash;
mod form;
mod layout;
mod notes;
mod overview;
mod pager;
pub mod problems;
mod session;
mod sign_in;
mod sign_in_query;
mod sites;
mod validator;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::Redirect;
use axum::routing::{get, post};

use self::layout::PageLayout;
use crate::app::App;
use crate::auth;

/// What anyone may see.
pub fn public(app: &App) -> Router<App> {
    Router::new()
        .route("/bot", get(bot::show))
        .route("/validator", get(validator::show))
        .route_layer(from_fn_with_state(app.clone(), problems::as_pages))
        .route_layer(from_fn_with_state(app.clone(), flash::take))
        .merge(assets::routes())
}

/// Signing in, and what needs it. A layer applies to the routes above it.
pub fn private(app: &App) -> Router<App> {
    Router::new()
        .route("/", get(overview::show))
        .route("/feeds", get(feeds::list::show).post(feeds::list::add))
        .route("/feeds/import", post(feeds::opml::import))
        .route("/feeds/export", get(feeds::opml::export).layer(from_fn(auth::require_full_access)))
        .route("/feeds/{id}", get(feeds::analytics::show).post(feeds::actions::act))
        .route("/crawls", get(crawls::list::show).post(crawls::list::start))
        .route("/crawls/schedules/{id}/remove", post(crawls::schedules::remove))
        .route("/crawls/{id}", get(crawls::crawl::show).post(crawls::actions::act))
        .route("/crawls/{id}/findings", get(crawls::findings::show))
        .route("/crawls/{id}/findings.csv", get(crawls::findings::download))
        .route("/crawls/{id}/inventory", get(crawls::inventory::show))
        .route("/crawls/{id}/inventory.csv", get(crawls::inventory::download))
        .route("/crawls/{id}/report", get(crawls::crawl::download_report))
        .route("/crawls/{id}/links", get(crawls::links::show))
        .route("/crawls/{id}/compare", get(crawls::compare::show))
        .route("/crawls/{id}/compare/findings", get(crawls::compare::show_findings))
        .route("/sites", get(sites::list::show).post(sites::optouts::change))
        .route("/sites/opt-out/{suffix}", get(sites::optouts::ask))
        .route("/sites/{site}", get(sites::site::show).post(sites::site::save))
        .route_layer(from_fn(auth::guard_changes))
        .route_layer(from_fn_with_state(app.clone(), flash::leave))
        .route("/sign-out", post(sign_in::sign_out))
        .route_layer(from_fn_with_state(app.clone(), session::require))
        .route("/sign-in", get(sign_in::by_link).post(sign_in::by_form))
        .route_layer(from_fn_with_state(app.clone(), problems::as_pages))
        .route_layer(from_fn_with_state(app.clone(), flash::take))
}

/// The root of an address that has the public pages alone. Relative, as all their links are.
pub fn public_root() -> Router<App> {
    Router::new().route("/", get(Redirect::to("bot")))
}
