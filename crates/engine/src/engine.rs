use std::sync::Arc;

use ipnet::IpNet;
use mannerly_fetch::{Clock, Door};
use mannerly_policy::{Note, Time};
use mannerly_store::processes::{self, ProcessId};
use mannerly_store::{Location, Store};
use tokio::sync::OnceCell;
use tokio_util::task::AbortOnDropHandle;

use crate::crawl::Comparisons;
use crate::sites::{Intervals, Keeper};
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
pub struct Engine(Arc<Shared>, Store);

struct Shared {
    config: Config,
    door: Door,
    feeds: feeds::Shared,
    comparisons: Comparisons,
    keeper: Arc<Keeper>,
    _keeping: AbortOnDropHandle<()>,
    clock: Clock,
    process: OnceCell<ProcessId>,
}

impl Engine {
    pub async fn start(options: Options) -> Result<Self> {
        let Options { database, config, allow_network, clock } = options;
        let door = Door::new(config.for_door(allow_network), clock)
            .map_err(|error| Error::Invalid(Note::new("bad_configuration", error.to_string())))?;
        Self::assemble(config, door, Store::open(database).await?, clock, Intervals::DEFAULT).await
    }

    pub(crate) async fn assemble(
        config: Config,
        door: Door,
        store: Store,
        clock: Clock,
        intervals: Intervals,
    ) -> Result<Self> {
        let keeper = Keeper::load(store.clone(), door.clone(), clock, &config.sites).await?;
        let _keeping = keeper.clone().spawn(intervals);
        let (feeds, comparisons, process) = Default::default();
        let shared = Shared { config, door, keeper, _keeping, feeds, comparisons, clock, process };
        let engine = Self(Arc::new(shared), store);
        engine.free_dead_claims().await?;
        Ok(engine)
    }

    /// Saves what is only in memory, and frees this process's claims.
    pub async fn stop(&self) -> Result<()> {
        self.save_sites().await?;
        if let Some(&id) = self.0.process.get() {
            self.store().write(move |tx| processes::remove(tx, id)).await?;
        }
        Ok(())
    }

    /// Stores the sites' pauses and activity now, not in a moment.
    pub async fn save_sites(&self) -> Result<()> {
        self.keeper().save_memories().await?;
        Ok(self.keeper().record_activity().await.map(drop)?)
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

    pub(crate) fn comparisons(&self) -> &Comparisons {
        &self.0.comparisons
    }

    pub(crate) fn keeper(&self) -> &Keeper {
        &self.0.keeper
    }

    pub(crate) fn store(&self) -> &Store {
        &self.1
    }

    /// The same engine, for a node's work: it claims as `process`, and writes only while that lasts.
    pub(crate) fn fenced(&self, process: ProcessId) -> Self {
        Self(self.0.clone(), self.1.fenced(process))
    }

    /// The id under which this process claims work. A command that only reads never takes one.
    pub async fn process(&self) -> Result<ProcessId> {
        if let Some(node) = self.store().fence() {
            return Ok(node);
        }
        let now = self.now();
        let join = async || -> Result<_> {
            crate::clock::undo_future(self.store(), now).await?;
            Ok(self.store().write(move |tx| processes::join(tx, now)).await?)
        };
        Ok(*self.0.process.get_or_try_init(join).await?)
    }

    /// Frees the claims of processes that were killed, and says whether there were any.
    pub(crate) async fn free_dead_claims(&self) -> Result<bool> {
        let ended = self.store().read(processes::ended).await?;
        if ended.is_empty() {
            return Ok(false);
        }
        self.store()
            .write(|tx| ended.into_iter().try_for_each(|id| processes::remove(tx, id)))
            .await?;
        Ok(true)
    }
}
