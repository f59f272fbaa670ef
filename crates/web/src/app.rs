//! Which routes there are, and who may call them.

use axum::Router;
use axum::extract::FromRef;
use axum::handler::Handler;
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use mannerly_engine::Engine;
use mannerly_engine::serve::Service;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;

use crate::parameters::{self, Parameters};
use crate::payload::Budget;
use crate::{api, auth, bot, health, metrics, mirror, observe, openapi, pages, problem, websub};

/// Routes, with their part of the OpenAPI document.
pub type Routes = OpenApiRouter<App>;

/// The state of every handler. Most need only `State<Engine>`.
#[derive(Clone)]
pub struct App {
    pub service: Service,
    /// Cancelled when the service stops. An answer that has no end of its own ends with it.
    pub stop: CancellationToken,
    pub bodies: Budget,
}

impl FromRef<App> for Engine {
    fn from_ref(app: &App) -> Self {
        app.service.engine().clone()
    }
}

impl FromRef<App> for Service {
    fn from_ref(app: &App) -> Self {
        app.service.clone()
    }
}

/// What anyone may call.
fn public() -> Routes {
    Routes::default()
        .merge(health::routes())
        .merge(mirror::routes())
        .merge(websub::routes())
        .merge(bot::routes())
}

/// What needs a bearer token.
fn private() -> Routes {
    Routes::default().merge(api::routes()).merge(metrics::routes())
}

pub struct Routers {
    pub all: Router,
    pub public: Router,
}

impl App {
    pub fn new(service: Service, stop: CancellationToken) -> Self {
        Self { service, stop, bodies: Budget::default() }
    }

    pub fn routers(&self) -> Routers {
        let (public, public_document) = public().split_for_parts();
        let (private, private_document) = private().split_for_parts();
        let private = private
            .route_layer(from_fn_with_state(Parameters::of(&private_document), parameters::check))
            .route_layer(from_fn(auth::guard_changes))
            .layer(from_fn_with_state(self.clone(), auth::require_token));
        let public = public.merge(openapi::router(public_document, private_document));
        let public = public.merge(pages::public(self));
        let private = private.merge(pages::private(self));
        Routers { all: self.finish(public.clone().merge(private)), public: self.finish(public) }
    }

    fn finish(&self, router: Router<Self>) -> Router {
        let for_browsers = from_fn_with_state(self.clone(), pages::problems_as_pages);
        router
            .fallback(problem::no_such_route.layer(for_browsers))
            .method_not_allowed_fallback(problem::wrong_method)
            .layer(map_response(problem::from_plain_error))
            .layer(from_fn(observe::request))
            .with_state(self.clone())
    }
}
