use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use ipnet::IpNet;
use mannerly_policy::routes::Preference;
use mannerly_policy::{Groups, Site, governor};
use tokio::sync::Semaphore;
use url::Url;

use crate::browser::{MOST_BROWSERS, RenderError, Renderer};
use crate::chain::RedirectChain;
use crate::client::Client;
use crate::governors::{Parent, Via};
use crate::guard::is_public;
use crate::lane::{Lane, Requester};
use crate::network::Network;
use crate::routes::{self, RouteKind};
use crate::signing::Signer;
use crate::slots::SlotBudget;
use crate::stopwatch::Stopwatch;
use crate::transport::Transport;
use crate::{
    Bot, Clock, Error, Fetched, Governors, KeyDirectory, Limits, Purpose, Request, Response, Route,
    Routed, Run, SetupError, SiteOwnership,
};

/// What a [`Door`] starts from.
#[derive(Default)]
pub struct DoorOptions {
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
    client: Arc<Client>,
}

impl Door {
    pub fn new(options: DoorOptions, clock: Clock) -> Result<Self, SetupError> {
        let sockets = SlotBudget::new(options.limits.socket_budget());
        let transport = Transport::new(&options.limits, sockets.clone());
        Self::with_network(Arc::new(transport), sockets, options, clock)
    }

    pub(crate) fn with_network(
        network: Arc<dyn Network>,
        sockets: Arc<SlotBudget>,
        options: DoorOptions,
        clock: Clock,
    ) -> Result<Self, SetupError> {
        let mut names = HashSet::new();
        if let Some(route) = options.routes.iter().find(|route| !names.insert(&route.name)) {
            return Err(SetupError::RouteNamedTwice(route.name.to_string()));
        }
        let routes = options.routes.into_iter().map(|route| route.checked(&options.folder));
        let client = Client {
            clock,
            routes: routes.collect::<Result<_, _>>()?,
            signer: Arc::new(Signer::load(&options.bot, &options.folder)?),
            browsers: Arc::new(Semaphore::new(MOST_BROWSERS)),
            bot: options.bot,
            ownership: Arc::default(),
            governors: Arc::new(Governors::new(options.groups, clock)),
            network,
            limits: options.limits,
            sockets,
            webhook_network: [options.allow_network.as_slice(), &options.webhook_network].concat(),
            allow_network: options.allow_network,
            trusted_host: None,
            optouts: Arc::default(),
        };
        Ok(Self { client: Arc::new(client) })
    }

    /// The same door, for a command whose operator typed `url`: its host passes the address guard.
    pub fn trusting(&self, url: &Url) -> Self {
        let trusted_host = url.host_str().map(str::to_owned);
        Self { client: Arc::new(Client { trusted_host, ..Client::clone(&self.client) }) }
    }

    pub fn bot(&self) -> &Bot {
        &self.client.bot
    }

    /// What publishers are told that we fetch from: the configured addresses, and the public ones
    /// that routes bind.
    pub fn published_addresses(&self) -> Vec<IpAddr> {
        let bound = self.client.routes.iter().filter_map(|route| route.bound_address());
        let bound = bound.filter(|&address| is_public(address));
        let mut seen = HashSet::new();
        let all = self.bot().addresses.iter().copied().chain(bound);
        all.filter(|&address| seen.insert(address)).collect()
    }

    /// The public keys, signed for a request whose Host is `authority`. `None` without a key.
    pub fn key_directory(&self, authority: &str) -> Option<KeyDirectory> {
        self.client.signer.directory(authority, self.client.clock.now())
    }

    pub fn limits(&self) -> &Limits {
        &self.client.limits
    }

    pub fn governors(&self) -> &Governors {
        &self.client.governors
    }

    pub fn ownership(&self) -> &SiteOwnership {
        &self.client.ownership
    }

    /// Begins a run on `site`, or on the site with which it is grouped.
    pub fn run<T>(&self, site: &Site, limits: governor::RunLimits) -> Run<T> {
        Run::begin(&self.client, self.client.governors.get(site), limits)
    }

    /// Fetches one URL: waits for its site, tries again after refusals, and follows redirects.
    pub async fn fetch(&self, request: Request, limits: governor::RunLimits) -> Fetched {
        let parent = Parent::Standalone(limits);
        RedirectChain::new(self.client.clone(), parent, Via::Direct, request).run().await
    }

    /// Like [`Door::fetch`], and tries other routes while the failure calls for it.
    pub async fn fetch_by_routes(
        &self,
        request: Request,
        limits: governor::RunLimits,
        preference: Preference,
    ) -> Routed {
        let parent = Parent::Standalone(limits);
        routes::fetch(self.client.clone(), parent, None, request, preference).await
    }

    /// Sends a webhook: past the governor, and with no redirect followed.
    pub async fn deliver(&self, request: &Request) -> Result<Response, Error> {
        let _socket = self.client.sockets.take(Lane::Ordinary).await;
        let may_send = &|| self.check(&request.url);
        let requester = Requester { lane: Lane::Ordinary, stopwatch: &Stopwatch::start() };
        self.client.send(request, None, requester, may_send, true, &mut |_| false).await
    }

    /// Starts a browser for one crawl. It can reach nothing but what its loaders give it.
    pub async fn renderer(&self) -> Result<Renderer, RenderError> {
        let of_route = self.client.routes.iter().find_map(|route| match &route.kind {
            RouteKind::Browser(program) => Some(program.clone()),
            _ => None,
        });
        Renderer::start(of_route, self.bot().user_agent(Purpose::Audit), self.limits().page).await
    }

    /// Replaces the domains that get no request, each with its subdomains.
    pub fn set_optouts(&self, domains: HashSet<String>) {
        *self.client.optouts.write() = domains;
    }

    pub fn for_each_optout(&self, mut visit: impl FnMut(&str)) {
        for domain in self.client.optouts.read().iter() {
            visit(domain);
        }
    }

    /// Whether `url` could be requested, as far as can be told without the network. Every request
    /// is checked as it starts; a job calls this to spare a URL the wait for its turn.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        self.client.check(url)
    }
}
