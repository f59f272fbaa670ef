//! The pages for people. Each is a handler here, and a template in `templates`.

mod assets;
mod badge;
mod chart;
mod crawls;
mod download;
mod feeds;
mod form;
mod frame;
mod overview;
mod pager;
mod problems;
mod session;
mod sites;
mod validator;
pub mod wording;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{get, post};

pub use frame::{Frame, Page};
pub use problems::as_pages as problems_as_pages;

use crate::app::App;
use crate::{auth, bot};

/// What anyone may see.
pub fn public(app: &App) -> Router<App> {
    Router::new()
        .route("/bot", get(bot::show))
        .merge(validator::routes(app))
        .route_layer(from_fn_with_state(app.clone(), problems_as_pages))
        .merge(assets::routes())
}

/// Signing in, and what needs it.
pub fn private(app: &App) -> Router<App> {
    Router::new()
        .route("/", get(overview::show))
        .merge(feeds::routes())
        .merge(crawls::routes())
        .merge(sites::routes())
        .route_layer(from_fn(auth::guard_changes))
        .route("/sign-out", post(session::sign_out))
        .route_layer(from_fn_with_state(app.clone(), session::require))
        .route("/sign-in", get(session::by_link).post(session::by_form))
        .route_layer(from_fn_with_state(app.clone(), problems_as_pages))
}
