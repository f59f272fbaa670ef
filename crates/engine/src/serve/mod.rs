//! The long-running service: its background jobs, and what its front end needs to know.

mod figures;
mod health;
mod jobs;
mod mirror;
mod overview;
mod settings;

use std::sync::Arc;

use url::Url;

pub use figures::{Backlog, Figures};
pub use health::Health;
pub use mirror::Mirror;
pub use overview::{LateSite, Overview};
pub use settings::Settings;

use crate::access::{Authenticator, Secret};
use crate::delivery::Outbox;
use crate::nodes::Member;
use crate::{Engine, Result};

/// What a [`Service`] starts from.
pub struct Options {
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
pub struct Service(Arc<Shared>);

struct Shared {
    engine: Engine,
    member: Member,
    url: Url,
    public_url: Option<Url>,
    authenticator: Authenticator,
    outbox: Outbox,
    troubles: health::Troubles,
}

impl Service {
    /// Makes this process one of the database's nodes. Nothing is fetched before [`Service::run`].
    pub async fn start(engine: &Engine, options: Options) -> Result<Self> {
        let Options { url, public_listener, public_url, token } = options;
        let member = Member::join(engine, url.clone()).await?;
        engine
            .set_base_url(public_url.as_ref().or(public_listener.as_ref()).unwrap_or(&url))
            .await?;
        let (outbox, troubles) = Default::default();
        Ok(Self(Arc::new(Shared {
            engine: engine.clone(),
            member,
            url,
            public_url,
            authenticator: Authenticator::new(engine.clone(), token),
            outbox,
            troubles,
        })))
    }

    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub fn authenticator(&self) -> &Authenticator {
        &self.0.authenticator
    }

    pub fn outbox(&self) -> &Outbox {
        &self.0.outbox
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
