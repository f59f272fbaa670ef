use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use ipnet::IpNet;
use mannerly_policy::{Groups, Site, governor};
use parking_lot::RwLock;
use tokio::sync::Semaphore;
use url::Url;

use crate::browser::MOST_BROWSERS;
use crate::exchange::Exchange;
use crate::guard::{Guard, is_public};
use crate::routes::Way;
use crate::signing::Signer;
use crate::transport::Transport;
use crate::{
    Bot, Clock, Error, KeyDirectory, Limits, Purpose, Request, Response, Route, Run, SetupError,
    Simulated, Sites, Tenancy,
};

/// What a [`Door`] starts from.
#[derive(Default)]
pub struct Options {
    pub bot: Bot,
    pub limits: Limits,
    pub routes: Vec<Route>,
    /// Where relative paths to keys and browsers start.
    pub folder: PathBuf,
    /// Networks that are not public, and may be reached all the same.
    pub allow_network: Vec<IpNet>,
    /// More of them, for webhooks only.
    pub webhook_network: Vec<IpNet>,
    pub groups: Groups,
}

/// One for each process. Clones are cheap.
#[derive(Clone)]
pub struct Door {
    pub(crate) shared: Arc<Shared>,
    trusted_host: Option<Arc<str>>,
}

pub(crate) struct Shared {
    pub(crate) clock: Clock,
    pub(crate) bot: Bot,
    pub(crate) limits: Limits,
    pub(crate) sites: Sites,
    tenancy: Tenancy,
    /// One for each request in flight. It is taken before the governor is asked, so that a
    /// request starts when its permit says.
    pub(crate) sockets: Arc<Semaphore>,
    pub(crate) browsers: Semaphore,
    pub(crate) routes: Vec<Arc<Route>>,
    pub(crate) signer: Signer,
    pub(crate) transport: Transport,
    pub(crate) simulated: Option<Simulated>,
    allow_network: Vec<IpNet>,
    webhook_network: Vec<IpNet>,
    optouts: RwLock<HashSet<String>>,
}

impl Door {
    pub fn new(options: Options, clock: Clock) -> Result<Self, SetupError> {
        Self::on(options, clock, None)
    }

    pub(crate) fn on(
        options: Options,
        clock: Clock,
        simulated: Option<Simulated>,
    ) -> Result<Self, SetupError> {
        let Options { bot, limits, routes, folder, allow_network, webhook_network, groups } =
            options;
        let mut names = HashSet::new();
        if let Some(route) = routes.iter().find(|route| !names.insert(&route.name)) {
            return Err(SetupError::RouteNamedTwice(route.name.to_string()));
        }
        let routes = routes.into_iter().map(|route| route.checked(&folder).map(Arc::new));
        let sockets = Arc::new(Semaphore::new(limits.socket_budget()));
        let shared = Shared {
            clock,
            routes: routes.collect::<Result<_, _>>()?,
            signer: Signer::load(&bot, &folder)?,
            browsers: Semaphore::new(MOST_BROWSERS),
            bot,
            tenancy: Tenancy::default(),
            sites: Sites::new(groups, clock),
            transport: Transport::new(limits.clone(), sockets.clone()),
            limits,
            sockets,
            simulated,
            webhook_network: [allow_network.as_slice(), &webhook_network].concat(),
            allow_network,
            optouts: RwLock::default(),
        };
        Ok(Self { shared: Arc::new(shared), trusted_host: None })
    }

    /// The same door, for a command whose operator typed `url`: its host passes the address guard.
    pub fn trusting(&self, url: &Url) -> Self {
        Self { shared: self.shared.clone(), trusted_host: url.host_str().map(Arc::from) }
    }

    pub fn bot(&self) -> &Bot {
        &self.shared.bot
    }

    /// What publishers are told that we fetch from: the configured addresses, and the public ones
    /// that routes bind.
    pub fn published_addresses(&self) -> Vec<IpAddr> {
        let bound = self.shared.routes.iter().filter_map(|route| match route.way {
            Way::Bind(address) if is_public(address) => Some(address),
            _ => None,
        });
        let mut seen = HashSet::new();
        let all = self.bot().addresses.iter().copied().chain(bound);
        all.filter(|&address| seen.insert(address)).collect()
    }

    /// The public keys, signed for a request whose Host is `authority`. `None` without a key.
    pub fn key_directory(&self, authority: &str) -> Option<KeyDirectory> {
        self.shared.signer.directory(authority, self.shared.clock.now())
    }

    pub fn limits(&self) -> &Limits {
        &self.shared.limits
    }

    pub fn sites(&self) -> &Sites {
        &self.shared.sites
    }

    pub fn tenancy(&self) -> &Tenancy {
        &self.shared.tenancy
    }

    /// Begins a run on `site`, or on the site with which it is grouped.
    pub fn run<T>(&self, site: &Site, limits: governor::Limits) -> Run<T> {
        Run::begin(self, self.sites().gate(site), limits)
    }

    /// Sends a webhook: past the governor, and with no redirect followed.
    pub async fn deliver(&self, request: &Request) -> Result<Response, Error> {
        let _socket = self.shared.sockets.acquire().await;
        let may_send = &|| self.check(&request.url);
        self.exchange(Exchange { request, route: None, may_send, resends: true }, |_| true).await
    }

    /// Replaces the domains that get no request, each with its subdomains.
    pub fn set_optouts(&self, domains: HashSet<String>) {
        *self.shared.optouts.write() = domains;
    }

    /// Whether `url` could be requested, as far as can be told without the network. Every request
    /// is checked as it starts; a job calls this to spare a URL the wait for its turn.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
        let host = host.ok_or(Error::BadUrl("it is not http or https"))?.trim_end_matches('.');
        if url.as_str().len() > self.limits().url.bytes() {
            return Err(Error::UrlTooLong(self.limits().url));
        }
        let optouts = self.shared.optouts.read();
        let mut domains = std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1));
        match domains.find(|domain| optouts.contains(*domain)) {
            Some(domain) => Err(Error::OptedOut { domain: domain.to_owned() }),
            None => Ok(()),
        }
    }

    pub(crate) fn guard(&self, request: &Request) -> Guard<'_> {
        match request.purpose {
            Purpose::Webhook => Guard::PublicAnd(&self.shared.webhook_network),
            _ if self.trusted_host.as_deref() == request.url.host_str() => Guard::Open,
            _ => Guard::PublicAnd(&self.shared.allow_network),
        }
    }
}
