use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use mannerly_policy::governor::{Governor, RunId, RunLimits, Work};
use mannerly_policy::{Rate, Site};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::{Notify, Semaphore};

use super::controls::Controls;
use crate::lane::Promptness;

/// Each change wakes all of a site's runs, so only this many runs of a single URL join the governor
/// at a time. The others wait on a semaphore.
const SINGLE_URL_SLOTS: usize = 16;

/// One site's governor, shared by the tasks that use it.
pub(crate) struct SharedGovernor {
    pub(super) site: Site,
    pub(super) state: Mutex<GovernorState>,
    pub(super) changed: Notify,
    single_url_slots: [Arc<Semaphore>; 4],
}

pub(super) struct GovernorState {
    pub(super) governor: Governor,
    pub(super) activity: SiteActivity,
}

/// What a site saw since this was last taken.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SiteActivity {
    pub requests: u64,
    pub refusals: u64,
    /// Pauses that began while none was in force.
    pub pauses: u64,
    /// These three are as they stood after the last response.
    pub connections: u32,
    pub max_connections: u32,
    pub pace: Option<Rate>,
}

impl SharedGovernor {
    pub(super) fn new(site: Site, governor: Governor) -> Self {
        Self {
            site,
            state: Mutex::new(GovernorState { governor, activity: SiteActivity::default() }),
            changed: Notify::new(),
            single_url_slots: std::array::from_fn(|_| Arc::new(Semaphore::new(SINGLE_URL_SLOTS))),
        }
    }

    pub(super) fn governor(&self) -> MappedMutexGuard<'_, Governor> {
        MutexGuard::map(self.state.lock(), |state| &mut state.governor)
    }

    /// Changes the state, and wakes the runs that wait.
    pub(super) fn change<R>(&self, change: impl FnOnce(&mut GovernorState) -> R) -> R {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }

    /// Each kind of work has slots of its own, since they wait for different lengths of time.
    pub(super) fn single_url_slots(&self, work: Work) -> Arc<Semaphore> {
        let index = match work {
            Work::Crawl => 0,
            Work::Feeds => 1,
            Work::Validator => 2,
            Work::Articles => 3,
        };
        self.single_url_slots[index].clone()
    }
}

/// On whose behalf a single URL is fetched.
#[derive(Clone)]
pub(crate) enum Parent {
    Run(Arc<Membership>),
    Standalone(RunLimits),
}

/// A run's registration with the governor. It lasts until the run and all its fetches have ended.
pub(crate) struct Membership {
    pub(super) shared: Arc<SharedGovernor>,
    pub(super) id: RunId,
    pub(super) limits: RunLimits,
    /// Redirect hops that wait to go ahead of the run's queue.
    pub(super) hops_waiting: AtomicUsize,
    pub(super) controls: Mutex<Controls>,
    pub(super) promptness: Mutex<Promptness>,
}

impl Membership {
    pub(super) fn join(shared: Arc<SharedGovernor>, limits: RunLimits) -> Arc<Self> {
        let id = shared.change(|state| state.governor.join(limits));
        Arc::new(Self {
            shared,
            id,
            limits,
            hops_waiting: AtomicUsize::new(0),
            controls: Mutex::default(),
            promptness: Mutex::new(Promptness::Unknown),
        })
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.shared.change(|state| state.governor.leave(self.id));
    }
}
