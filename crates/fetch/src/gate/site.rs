use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use mannerly_policy::governor::{Governor, Limits, RunId, Work};
use mannerly_policy::{Rate, Site};
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};

use super::controls::Controls;

/// Each change wakes all of a site's runs, so only this many runs of a single URL take part at a
/// time. The others stand in a plain line.
const MOST_SINGLES: usize = 16;

/// One site's governor, while it is in use.
pub(crate) struct SiteGate {
    pub(super) site: Site,
    pub(super) state: Mutex<State>,
    pub(super) changed: Notify,
    singles: [Arc<Semaphore>; 3],
}

pub(super) struct State {
    pub(super) governor: Governor,
    pub(super) activity: Activity,
}

/// What a site saw since this was last taken.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Activity {
    pub requests: u64,
    pub refusals: u64,
    /// Pauses that began while none was in force.
    pub pauses: u64,
    /// These three are as they stood after the last response.
    pub connections: u32,
    pub max_connections: u32,
    pub pace: Option<Rate>,
}

impl SiteGate {
    pub(super) fn new(site: Site, governor: Governor) -> Self {
        Self {
            site,
            state: Mutex::new(State { governor, activity: Activity::default() }),
            changed: Notify::new(),
            singles: std::array::from_fn(|_| Arc::new(Semaphore::new(MOST_SINGLES))),
        }
    }

    /// Changes the state, and has all who wait ask again.
    pub(super) fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }

    /// Each kind of work has a line of its own, since they wait for different lengths of time.
    pub(super) fn singles(&self, work: Work) -> Arc<Semaphore> {
        let line = match work {
            Work::Crawl => 0,
            Work::Feeds => 1,
            Work::Validator => 2,
        };
        self.singles[line].clone()
    }
}

/// A run's place with the governor. It lasts until the run and all of its fetches have ended.
pub(crate) struct Membership {
    pub(super) gate: Arc<SiteGate>,
    pub(super) id: RunId,
    pub(super) limits: Limits,
    /// Redirect hops that wait to go ahead of the run's queue.
    pub(super) hops_waiting: AtomicUsize,
    pub(super) controls: Mutex<Controls>,
}

impl Membership {
    pub(super) fn join(gate: Arc<SiteGate>, limits: Limits) -> Arc<Self> {
        let id = gate.change(|state| state.governor.join(limits));
        Arc::new(Self {
            gate,
            id,
            limits,
            hops_waiting: AtomicUsize::new(0),
            controls: Mutex::default(),
        })
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.gate.change(|state| state.governor.leave(self.id));
    }
}
