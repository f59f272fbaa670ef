//! Other ways to a feed that the direct one does not reach. Each passes the same door.

mod challenge;
mod config;

use std::sync::Arc;

use mannerly_policy::routes::{self, DIRECT, Preference, RouteOutcome};

pub(crate) use self::challenge::is_challenge;
pub use self::config::Route;
pub(crate) use self::config::{Proxy, RouteKind};
use crate::browser::BrowserSession;
use crate::chain::RedirectChain;
use crate::client::Client;
use crate::governors::{Parent, Via};
use crate::{Body, Error, FailedAttempt, FetchEnd, Fetched, Permit, Request, Run};

/// A feed's URL, fetched by the first route that served.
#[derive(Debug)]
pub struct Routed {
    /// If every route failed, this is the direct one's failure.
    pub fetched: Fetched,
    pub route: Arc<str>,
    /// For the feed's next check.
    pub preference: Preference,
}

impl<T> Run<T> {
    /// Tries other routes, if the `failure` that the first route has given calls for it.
    pub fn fetch_by_routes_after(
        &self,
        failure: Fetched,
        request: Request,
        preference: Preference,
    ) -> impl Future<Output = Routed> + use<T> {
        fetch(self.client.clone(), self.parent(), Some(failure), request, preference)
    }
}

impl Permit {
    /// Like [`Permit::fetch`], and tries other routes while the failure calls for it.
    pub async fn fetch_by_routes(
        self,
        request: Request,
        preference: Preference,
    ) -> Result<Routed, Box<FailedAttempt>> {
        if self.client.routes.is_empty() {
            let fetched = self.fetch(request).await?;
            return Ok(Routed { fetched, route: DIRECT.into(), preference: None });
        }
        let client = self.client.clone();
        Box::pin(try_routes(client, self.parent(), Some(self), None, request, preference)).await
    }
}

pub(crate) async fn fetch(
    client: Arc<Client>,
    parent: Parent,
    first_result: Option<Fetched>,
    request: Request,
    preference: Preference,
) -> Routed {
    let routed = try_routes(client, parent, None, first_result, request, preference).await;
    routed.expect("only a request that was given a permit hands back a failed attempt")
}

/// The first route may have its `permit` already, or even its result.
async fn try_routes(
    client: Arc<Client>,
    parent: Parent,
    mut permit: Option<Permit>,
    mut first_result: Option<Fetched>,
    request: Request,
    before: Preference,
) -> Result<Routed, Box<FailedAttempt>> {
    let now = client.clock.now();
    let mut failed = Vec::new();
    let mut direct = None;
    let mut requests = 0;
    let mut refusals = 0;
    for name in routes::order(client.routes.iter().map(|route| &*route.name), &before, now) {
        let route = client.routes.iter().find(|route| *route.name == *name);
        let fetched = if let Some(fetched) = first_result.take() {
            fetched
        } else if let Some(RouteKind::Browser(program)) = route.map(|route| &route.kind) {
            BrowserSession::new(&client, &parent, name, &request)
                .run(program, permit.take())
                .await?
        } else {
            let via = route.cloned().map_or(Via::Direct, Via::Route);
            let chain = RedirectChain::new(client.clone(), parent.clone(), via, request.clone());
            chain.run_from(permit.take()).await?
        };
        requests += fetched.requests;
        refusals += fetched.refusals;
        if !ending(&fetched).calls_for_another_route() {
            let preference = routes::remember(before, &failed, Some(name), now);
            let fetched = Fetched { requests, refusals, ..fetched };
            return Ok(Routed { fetched, route: name.into(), preference });
        }
        if let FetchEnd::Failed(error @ Error::Route { .. }) = &fetched.end {
            tracing::warn!("{error}");
        }
        failed.push(name);
        if route.is_none() {
            direct.get_or_insert(fetched);
        }
    }
    let direct = direct.expect("the direct route is always tried");
    let fetched = Fetched { requests, refusals, ..direct };
    let preference = routes::remember(before, &failed, None, now);
    Ok(Routed { fetched, route: DIRECT.into(), preference })
}

fn ending(fetched: &Fetched) -> RouteOutcome {
    let error = match &fetched.end {
        FetchEnd::Answered(response) => match &response.body {
            Body::Failed(error) if response.head.status.is_success() => error,
            _ => {
                let challenge = is_challenge(response, &fetched.url);
                return RouteOutcome::Response { status: response.head.status.as_u16(), challenge };
            }
        },
        FetchEnd::Failed(error) => error,
        FetchEnd::RateLimited { .. } => return RouteOutcome::Other,
    };
    if error.is_network() { RouteOutcome::NetworkError } else { RouteOutcome::Other }
}
