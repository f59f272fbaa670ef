//! The long-running service: its background jobs, and what its front end needs to know.

mod config;
mod health;
mod jobs;
mod metrics;
pub(crate) mod relayed;
mod supervisor;

use std::sync::Arc;

use mannerly_policy::Note;
use mannerly_store::{Tx, events};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use config::ServeConfig;
pub use health::Health;
pub use metrics::{Backlog, Metrics};

use crate::access::{Authenticator, PROBE_TIMEOUT, Secret};
use crate::nodes::LocalNode;
use crate::{Engine, Result};
use health::VitalSigns;
use supervisor::Supervisor;

pub struct ServiceOptions {
    /// Where this process serves every route.
    pub url: Url,
    /// Where it serves the public routes alone, if anywhere.
    pub public_listener: Option<Url>,
    /// Where the rest of the world reaches the public routes, if it can.
    pub public_url: Option<Url>,
    /// The operator's own token, beside those in the database.
    pub token: Option<Secret>,
}

/// Clones are cheap.
#[derive(Clone)]
pub struct Service(Arc<ServiceState>);

struct ServiceState {
    engine: Engine,
    node: LocalNode,
    url: Url,
    public_url: Option<Url>,
    authenticator: Authenticator,
    supervisor: Supervisor,
}

impl Service {
    /// Makes this process one of the database's nodes. Nothing is fetched before [`Service::run`].
    pub async fn start(engine: &Engine, options: ServiceOptions) -> Result<Self> {
        let ServiceOptions { url, public_listener, public_url, token } = options;
        let node = engine.nodes.join(url.clone()).await?;
        let base_url = public_url.clone().or(public_listener).unwrap_or_else(|| url.clone());
        engine.feeds.set_base_url(base_url).await?;
        Ok(Self(Arc::new(ServiceState {
            engine: engine.clone(),
            node,
            url,
            public_url,
            authenticator: Authenticator::new(engine.store().clone(), engine.clock(), token),
            supervisor: Supervisor::new(engine.clock()),
        })))
    }

    /// Runs the jobs until `stop`, and then waits for what they have in flight.
    pub async fn run(&self, stop: &CancellationToken) {
        let ServiceState { engine, node, supervisor, .. } = &*self.0;
        let serve_as_node = || {
            node.serve(
                stop,
                |id| jobs::site_jobs(engine.fenced(id), stop),
                |id| jobs::leader_jobs(engine.fenced(id), supervisor, self.public_url(), stop),
            )
        };
        tokio::join!(
            supervisor.keep_running("outbox", stop, || engine.outbox.watch(stop)),
            supervisor.keep_running("sites", stop, serve_as_node),
        );
    }

    /// Anyone may ask, so the cause of a failure is left to the log.
    pub async fn health(&self) -> Result<Health, Note> {
        let signs = VitalSigns {
            can_read: self.probe(events::latest).await.is_some(),
            longest_pending_write: self.engine().store().longest_pending_write(),
            checks_stalled_for: self.engine().scheduler.stalled_for(),
            failing_jobs: self.0.supervisor.failing_jobs(),
        };
        signs.judge()
    }

    pub async fn metrics(&self) -> Metrics {
        let (engine, now) = (self.engine(), self.engine().now());
        let backlog = self.probe(move |tx| metrics::backlog(tx, now)).await;
        Metrics {
            checks: engine.scheduler.totals(),
            sites: engine.door().governors().totals(),
            webhooks: *engine.webhooks.counts.lock(),
            backlog,
        }
    }

    /// A read that does not wait long for a database that is away.
    async fn probe<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> mannerly_store::Result<T> + Send + 'static,
    ) -> Option<T> {
        timeout(PROBE_TIMEOUT, self.engine().store().read(work)).await.ok()?.ok()
    }

    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub fn authenticator(&self) -> &Authenticator {
        &self.0.authenticator
    }

    /// Its path ends in a slash.
    pub fn public_url(&self) -> Option<&Url> {
        self.0.public_url.as_ref()
    }

    /// A new link that signs a browser in. It is printed, and may reach a log, so it lasts an hour.
    pub async fn sign_in_url(&self) -> Result<Url> {
        let ticket = self.authenticator().issue_ticket().await?;
        let mut url = self.0.url.clone();
        url.set_path("/sign-in");
        url.query_pairs_mut().append_pair("ticket", ticket.reveal());
        Ok(url)
    }
}
