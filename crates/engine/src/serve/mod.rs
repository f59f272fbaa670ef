//! The long-running service: its background jobs, and what its front end needs to know.

mod crawls;
mod figures;
mod health;
mod jobs;
mod mirror;
mod overview;
mod settings;
mod token;

use std::sync::Arc;

use mannerly_policy::HOUR;
use url::Url;

pub use figures::{Backlog, Figures};
pub use health::Health;
pub use mirror::Mirror;
pub use overview::{LateSite, Overview};
pub use settings::Settings;
pub use token::{Pass, Token};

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
    /// Without one, the database's own is used.
    pub token: Option<Token>,
}

/// Clones are cheap.
#[derive(Clone)]
pub struct Service(Arc<Shared>);

struct Shared {
    engine: Engine,
    member: Member,
    url: Url,
    public_url: Option<Url>,
    token: Token,
    /// The operator knows the token, since they chose it.
    token_was_given: bool,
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
        let token_was_given = token.is_some();
        let token = match token {
            Some(token) => token,
            None => Token::stored(engine).await?,
        };
        let (outbox, troubles) = Default::default();
        Ok(Self(Arc::new(Shared {
            engine: engine.clone(),
            member,
            url,
            public_url,
            token,
            token_was_given,
            outbox,
            troubles,
        })))
    }

    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub fn token(&self) -> &Token {
        &self.0.token
    }

    pub fn outbox(&self) -> &Outbox {
        &self.0.outbox
    }

    /// Its path ends in a slash.
    pub fn public_url(&self) -> Option<&Url> {
        self.0.public_url.as_ref()
    }

    /// The link that signs a browser in. It is printed, and so may reach a log: it holds the token
    /// only if there is no other way to learn that.
    pub fn sign_in_url(&self) -> Url {
        let mut url = self.0.url.clone();
        url.set_path("/sign-in");
        if self.0.token_was_given {
            let ticket = self.token().issue(Pass::Ticket, self.engine().now() + HOUR);
            url.query_pairs_mut().append_pair("ticket", &ticket);
        } else {
            url.query_pairs_mut().append_pair("token", self.token().reveal());
        }
        url
    }
}
