//! Which routes there are, and who may call them.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::middleware::{from_fn, from_fn_with_state};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::{
    api, auth, bot, health, metrics, mirror, observe, openapi, pages, parameters, problem, websub,
};

pub struct Routers {
    pub all: Router,
    /// What anyone may call.
    pub public: Router,
}

pub fn build(app: &App) -> Routers {
    let (public, public_document) = OpenApiRouter::default()
        .routes(routes!(health::health))
        .routes(routes!(mirror::mirror))
        .routes(routes!(websub::verify, websub::push))
        .routes(routes!(bot::addresses_as_text))
        .routes(routes!(bot::addresses_as_json))
        .routes(routes!(bot::key_directory))
        .split_for_parts();
    let (private, private_document) =
        api::routes().routes(routes!(metrics::metrics)).split_for_parts();
    let private = private
        .route_layer(from_fn_with_state(Arc::new(private_document.clone()), parameters::check))
        .route_layer(from_fn(auth::guard_changes))
        .layer(from_fn_with_state(app.clone(), auth::require_token))
        .merge(pages::private(app));
    let public =
        public.merge(openapi::router(public_document, private_document)).merge(pages::public(app));
    let all = finish(public.clone().merge(private), app);
    Routers { all, public: finish(public.merge(pages::public_root()), app) }
}

fn finish(router: Router<App>, app: &App) -> Router {
    let for_browsers = from_fn_with_state(app.clone(), pages::problems::as_pages);
    router
        .fallback(problem::no_such_route.layer(for_browsers.clone()))
        .method_not_allowed_fallback(problem::wrong_method.layer(for_browsers))
        .layer(from_fn(observe::request))
        .with_state(app.clone())
}
