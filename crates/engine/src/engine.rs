use std::sync::Arc;

use ipnet::IpNet;
use mannerly_fetch::{Clock, Door};
use mannerly_policy::{Note, Time};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Location, Store};
use tokio_util::task::AbortOnDropHandle;

use crate::crawl::Crawls;
use crate::process::Process;
use crate::sites::{SiteSync, SyncIntervals};
use crate::{Config, Error, Result, feeds};

/// What an [`Engine`] starts from.
pub struct Options {
    pub database: Location,
    pub config: Config,
    /// Addresses that are not public, and may be fetched all the same.
    pub allow_network: Vec<IpNet>,
    pub clock: Clock,
}

/// What all jobs of one process share. Clones are cheap.
#[derive(Clone)]
pub struct Engine(Arc<Shared>, Arc<Jobs>);

struct Jobs {
    store: Store,
    process: Process,
    crawls: Crawls,
}

struct Shared {
    config: Arc<Config>,
    door: Door,
    feeds: feeds::Shared,
    site_sync: Arc<SiteSync>,
    _syncing: AbortOnDropHandle<()>,
    clock: Clock,
}

impl Engine {
    pub async fn start(options: Options) -> Result<Self> {
        let Options { database, config, allow_network, clock } = options;
        let door = Door::new(config.for_door(allow_network), clock)
            .map_err(|error| Error::Invalid(Note::new("bad_configuration", error.to_string())))?;
        Self::assemble(config, door, Store::open(database).await?, clock, SyncIntervals::DEFAULT)
            .await
    }

    pub(crate) async fn assemble(
        config: Config,
        door: Door,
        store: Store,
        clock: Clock,
        intervals: SyncIntervals,
    ) -> Result<Self> {
        let site_sync = SiteSync::load(store.clone(), door.clone(), clock, &config.sites).await?;
        let _syncing = site_sync.clone().spawn(intervals);
        let shared = Shared {
            config: Arc::new(config),
            door,
            site_sync,
            _syncing,
            feeds: feeds::Shared::default(),
            clock,
        };
        let engine = Self::on(Arc::new(shared), store);
        engine.process().free_dead_claims().await?;
        Ok(engine)
    }

    fn on(shared: Arc<Shared>, store: Store) -> Self {
        let process = Process::new(store.clone(), shared.clock);
        let crawls = Crawls::new(&shared.config, &shared.door, &store, &process, shared.clock);
        Self(shared, Arc::new(Jobs { store, process, crawls }))
    }

    /// Saves what is only in memory, and frees this process's claims.
    pub async fn stop(&self) -> Result<()> {
        self.save_sites().await?;
        Ok(self.process().free_own_claims().await?)
    }

    /// Stores the sites' pauses and activity now, not in a moment.
    pub async fn save_sites(&self) -> Result<()> {
        self.site_sync().save_memories().await?;
        Ok(self.site_sync().record_activity().await.map(drop)?)
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn clock(&self) -> Clock {
        self.0.clock
    }

    pub fn now(&self) -> Time {
        self.0.clock.now()
    }

    pub fn door(&self) -> &Door {
        &self.0.door
    }

    pub(crate) fn feeds(&self) -> &feeds::Shared {
        &self.0.feeds
    }

    pub fn crawls(&self) -> &Crawls {
        &self.1.crawls
    }

    pub(crate) fn site_sync(&self) -> &SiteSync {
        &self.0.site_sync
    }

    pub(crate) fn store(&self) -> &Store {
        &self.1.store
    }

    /// The same engine, for a node's work: it claims as `process`, and writes only while that lasts.
    pub(crate) fn fenced(&self, process: ProcessId) -> Self {
        Self::on(self.0.clone(), self.store().fenced(process))
    }

    pub(crate) fn process(&self) -> &Process {
        &self.1.process
    }
}
