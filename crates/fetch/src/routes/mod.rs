//! Other ways to a feed that the direct one does not reach. Each passes the same door.

mod challenge;
mod config;

use std::sync::Arc;

use mannerly_policy::governor::Limits;
use mannerly_policy::routes::{self, DIRECT, Ending, Preference};

pub(crate) use self::challenge::is_challenge;
pub use self::config::Route;
pub(crate) use self::config::{Proxy, Way};
use crate::browser::Visit;
use crate::chain::Chain;
use crate::gate::Parent;
use crate::{Body, Door, End, Error, Fetched, Permit, Request, Run, Setback};

/// A feed's URL, fetched by the first route that served.
#[derive(Debug)]
pub struct Routed {
    /// If every route failed, this is the direct one's failure.
    pub fetched: Fetched,
    pub route: Arc<str>,
    /// For the feed's next check.
    pub preference: Preference,
}

const NEEDS_PERMIT: &str = "only a request that was given a permit hands back its setback";

impl<T> Run<T> {
    /// Goes on to other routes, if the `failure` that the first route has given calls for it.
    pub fn fetch_by_routes_after(
        &self,
        failure: Fetched,
        request: Request,
        preference: Preference,
    ) -> impl Future<Output = Routed> + use<T> {
        let (door, parent) = (self.door().clone(), self.parent());
        async move {
            let routed = door.try_routes(parent, None, Some(failure), request, preference).await;
            routed.expect(NEEDS_PERMIT)
        }
    }
}

impl Permit {
    /// Like [`Permit::fetch`], and goes on to other routes while the failure calls for it.
    pub async fn fetch_by_routes(
        self,
        request: Request,
        preference: Preference,
    ) -> Result<Routed, Box<Setback>> {
        if self.door().shared.routes.is_empty() {
            let fetched = self.fetch(request).await?;
            return Ok(Routed { fetched, route: DIRECT.into(), preference: None });
        }
        let (door, parent) = (self.door().clone(), self.parent());
        Box::pin(door.try_routes(parent, Some(self), None, request, preference)).await
    }
}

impl Door {
    /// Like [`Door::fetch`], and goes on to other routes while the failure calls for it.
    pub async fn fetch_by_routes(
        &self,
        request: Request,
        limits: Limits,
        preference: Preference,
    ) -> Routed {
        let routed = self.try_routes(Parent::None(limits), None, None, request, preference).await;
        routed.expect(NEEDS_PERMIT)
    }

    /// The first route may have its `permit` already, or even its result.
    async fn try_routes(
        &self,
        parent: Parent,
        mut permit: Option<Permit>,
        mut first_result: Option<Fetched>,
        request: Request,
        before: Preference,
    ) -> Result<Routed, Box<Setback>> {
        let (configured, now) = (&self.shared.routes, self.shared.clock.now());
        let (mut failed, mut direct) = (Vec::new(), None);
        let (mut requests, mut refusals) = (0, 0);
        for name in routes::order(configured.iter().map(|route| &*route.name), &before, now) {
            let route = configured.iter().find(|route| *route.name == *name);
            let fetched = match route.map(|route| &route.way) {
                _ if let Some(fetched) = first_result.take() => fetched,
                Some(Way::Browser(program)) => {
                    Visit::new(self, &parent, name, &request).run(program, permit.take()).await?
                }
                _ => {
                    let chain = Chain::new(self.clone(), parent.clone(), request.clone());
                    chain.by(route.cloned()).run_from(permit.take()).await?
                }
            };
            (requests, refusals) = (requests + fetched.requests, refusals + fetched.refusals);
            if !ending(&fetched).calls_for_another_route() {
                let preference = routes::remember(before, &failed, Some(name), now);
                let fetched = Fetched { requests, refusals, ..fetched };
                return Ok(Routed { fetched, route: name.into(), preference });
            }
            if let End::Failed(error @ Error::Route { .. }) = &fetched.end {
                tracing::warn!("{error}");
            }
            failed.push(name);
            direct = direct.or(route.is_none().then_some(fetched));
        }
        let fetched =
            Fetched { requests, refusals, ..direct.expect("the direct route is always tried") };
        let preference = routes::remember(before, &failed, None, now);
        Ok(Routed { fetched, route: DIRECT.into(), preference })
    }
}

fn ending(fetched: &Fetched) -> Ending {
    let error = match &fetched.end {
        End::Answered(response) => match &response.body {
            Body::Failed(error) if response.head.status.is_success() => error,
            _ => {
                let challenge = is_challenge(response, &fetched.url);
                return Ending::Response { status: response.head.status.as_u16(), challenge };
            }
        },
        End::Failed(error) => error,
        End::RateLimited { .. } => return Ending::Other,
    };
    if error.is_network() { Ending::NetworkError } else { Ending::Other }
}
