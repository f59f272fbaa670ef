//! Puts the jobs together.

use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use mannerly_fetch::{Clock, Door};
use mannerly_policy::{Note, Time};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Location, Store};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::access::Tokens;
use crate::articles::{Articles, Extractor};
use crate::cpu::CpuPool;
use crate::crawl::Crawls;
use crate::discover::Discoverer;
use crate::events::Outbox;
use crate::feeds::check::Checker;
use crate::feeds::{FeedContext, Feeds, Intake, Scheduler, Tally, explain_crash};
use crate::marker::Markers;
use crate::nodes::Nodes;
use crate::process::Process;
use crate::readers::{Entries, Readers, Subscriptions};
use crate::sites::{OptOuts, SiteSync, Sites};
use crate::validate::Validator;
use crate::webhooks::{DeliveryCounts, Webhooks};
use crate::websub::WebSub;
use crate::{Config, Error, Result};

pub struct EngineOptions {
    pub database: Location,
    pub config: Config,
    /// Addresses that are not public, and may be fetched all the same.
    pub allow_network: Vec<IpNet>,
    pub clock: Clock,
}

/// The jobs of one process. A clone works on the same database and governors.
#[derive(Clone)]
pub struct Engine {
    pub feeds: Feeds,
    pub scheduler: Scheduler,
    pub readers: Readers,
    pub subscriptions: Subscriptions,
    pub entries: Entries,
    pub articles: Articles,
    pub websub: WebSub,
    pub validator: Validator,
    pub discoverer: Discoverer,
    pub crawls: Crawls,
    pub sites: Sites,
    pub optouts: OptOuts,
    pub outbox: Outbox,
    pub webhooks: Webhooks,
    pub tokens: Tokens,
    pub nodes: Nodes,
    resources: Arc<Resources>,
    process: Process,
}

/// What a process has one of, and hands to the jobs that need it.
struct Resources {
    /// It has the configuration, the door and the clock too. Its store is not fenced.
    context: FeedContext,
    site_sync: Arc<SiteSync>,
    _syncing: AbortOnDropHandle<()>,
    intake: Intake,
    extractor: Extractor,
    outbox: Outbox,
    check_totals: Arc<Mutex<Tally>>,
    delivery_counts: Arc<Mutex<DeliveryCounts>>,
}

impl Engine {
    pub async fn start(options: EngineOptions) -> Result<Self> {
        let EngineOptions { database, config, allow_network, clock } = options;
        let door = Door::new(config.for_door(allow_network), clock)
            .map_err(|error| Error::Invalid(Note::new("bad_configuration", error.to_string())))?;
        let store = Store::open(database).await?;
        Self::start_with(config, door, store, clock, SiteSync::LOOK_EVERY).await
    }

    pub(crate) async fn start_with(
        config: Config,
        door: Door,
        store: Store,
        clock: Clock,
        look_every: Duration,
    ) -> Result<Self> {
        let site_sync = SiteSync::load(store.clone(), door.clone(), clock, &config.sites).await?;
        let cpu = CpuPool::new();
        let resources = Resources {
            extractor: Extractor::new(cpu.clone()),
            intake: Intake::new(cpu, config.limits.of_feed()),
            outbox: Outbox::new(store.clone()),
            _syncing: site_sync.clone().spawn(look_every),
            context: FeedContext {
                config: Arc::new(config),
                door,
                clock,
                store: store.clone(),
                schedule_changed: Arc::default(),
            },
            site_sync,
            check_totals: Arc::default(),
            delivery_counts: Arc::default(),
        };
        let engine = Self::assemble(Arc::new(resources), store);
        engine.process.free_dead_claims().await?;
        Ok(engine)
    }

    /// The same jobs, for a node: they claim as `node`, and write only while it lasts.
    pub(crate) fn fenced(&self, node: ProcessId) -> Self {
        Self::assemble(self.resources.clone(), self.store().fenced(node))
    }

    fn assemble(resources: Arc<Resources>, store: Store) -> Self {
        let Resources { site_sync, intake, outbox, .. } = &*resources;
        let FeedContext { config, door, clock, .. } = &resources.context;
        let process = Process::new(store.clone(), *clock);
        let context = FeedContext { store: store.clone(), ..resources.context.clone() };
        let markers = Markers {
            store: store.clone(),
            process: process.clone(),
            clock: *clock,
            explain: explain_crash,
        };
        let checker =
            Checker::new(context.clone(), intake.marking(markers), resources.check_totals.clone());
        Self {
            feeds: Feeds { context: context.clone() },
            scheduler: Scheduler {
                checker: checker.clone(),
                process: process.clone(),
                site_sync: site_sync.clone(),
            },
            readers: Readers { context: context.clone() },
            subscriptions: Subscriptions { context: context.clone() },
            entries: Entries { store: store.clone() },
            articles: Articles::new(context.clone(), process.clone(), resources.extractor.clone()),
            websub: WebSub { checker },
            validator: Validator { context: context.clone(), parser: intake.parser.clone() },
            discoverer: Discoverer { context: context.clone(), parser: intake.parser.clone() },
            crawls: Crawls {
                config: Arc::new(config.crawl.clone()),
                at_once: config.serve.crawls,
                resuming: config.serve.resuming(),
                door: door.clone(),
                store: store.clone(),
                process: process.clone(),
                clock: *clock,
                comparisons: Arc::default(),
            },
            sites: Sites { context: context.clone(), sync: site_sync.clone() },
            optouts: OptOuts { context, sync: site_sync.clone() },
            outbox: outbox.clone(),
            webhooks: Webhooks {
                config: Arc::new(config.webhooks.clone()),
                door: door.clone(),
                store: store.clone(),
                clock: *clock,
                outbox: outbox.clone(),
                counts: resources.delivery_counts.clone(),
            },
            tokens: Tokens { store: store.clone(), clock: *clock },
            nodes: Nodes {
                lease: store.location().is_shared().then_some(config.nodes.lease),
                door: door.clone(),
                store,
                clock: *clock,
                site_sync: site_sync.clone(),
            },
            process,
            resources,
        }
    }

    /// Saves what is only in memory, and frees this process's claims.
    pub async fn stop(&self) -> Result<()> {
        self.resources.site_sync.flush().await?;
        Ok(self.process.free_own_claims().await?)
    }

    pub fn config(&self) -> &Config {
        &self.resources.context.config
    }

    pub fn clock(&self) -> Clock {
        self.resources.context.clock
    }

    pub fn now(&self) -> Time {
        self.clock().now()
    }

    pub fn door(&self) -> &Door {
        &self.resources.context.door
    }

    pub(crate) fn store(&self) -> &Store {
        &self.resources.context.store
    }
}
