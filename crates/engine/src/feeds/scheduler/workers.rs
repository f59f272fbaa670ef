//! The site workers that are running.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};
use mannerly_store::Result;
use tokio::sync::{Notify, Semaphore};
use tokio::task::{self, JoinSet};
use tokio_util::sync::CancellationToken;

use super::job::SiteJob;
use super::site_worker::{self, Signals, joined};
use crate::process::Process;

/// How many sites are worked on at once. One that pauses or hangs gives its slot up.
const SLOTS: usize = 1024;
const SITES_PER_CLAIM: usize = 128;
/// While checks are backed up, only one site is started in this time: none then waits for ever.
const BACKED_UP_START_GAP: Duration = Duration::from_millis(200);
const BACKED_UP_LOOK_EVERY: Duration = Duration::from_millis(5);

pub(super) struct Workers {
    pub job: Arc<SiteJob>,
    pub process: Process,
    pub stop: CancellationToken,
    slots: Arc<Semaphore>,
    tasks: JoinSet<(Site, Result<()>)>,
    by_site: HashMap<Site, (task::Id, Signals)>,
    last_start: Time,
}

impl Workers {
    pub fn new(job: SiteJob, process: Process, stop: &CancellationToken) -> Self {
        Self {
            job: Arc::new(job),
            process,
            stop: stop.child_token(),
            slots: Arc::new(Semaphore::new(SLOTS)),
            tasks: JoinSet::new(),
            by_site: HashMap::new(),
            last_start: Time::MIN,
        }
    }

    /// How many sites to claim next.
    pub fn sites_wanted(&self) -> usize {
        let wanted = if !self.job.checker.intake.is_backed_up() {
            SITES_PER_CLAIM
        } else if self.job.context().clock.now().since(self.last_start) >= BACKED_UP_START_GAP {
            1
        } else {
            0
        };
        self.slots.available_permits().min(wanted)
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The site must be claimed. Its worker releases it.
    pub fn start(&mut self, site: Site) {
        let signals =
            Signals { schedule_changed: Arc::new(Notify::new()), stop: self.stop.child_token() };
        let slot = self.slots.clone().try_acquire_owned().ok();
        let worker = site_worker::run(self.job.clone(), site.clone(), signals.clone(), slot);
        let ended_site = site.clone();
        let task = self.tasks.spawn(async { (ended_site, worker.await) });
        self.by_site.insert(site, (task.id(), signals));
        self.last_start = self.job.context().clock.now();
    }

    /// Tells a site's worker that one of its feeds was brought forward.
    pub fn wake(&self, site: &Site) {
        if let Some((_, signals)) = self.by_site.get(site) {
            signals.schedule_changed.notify_one();
        }
    }

    /// Stops the workers whose sites are now another node's.
    pub fn stop_outside(&self, owned: Partitions) {
        for (site, (_, signals)) in &self.by_site {
            if !owned.has(site) {
                signals.stop.cancel();
            }
        }
    }

    /// Waits until a worker has ended or, if one is wanted, until a slot may be free. Cancelling
    /// this loses nothing.
    pub async fn changed(&mut self, wants_slot: bool) -> Result<()> {
        let is_backed_up = self.job.checker.intake.is_backed_up();
        let slot = async {
            if is_backed_up {
                tokio::time::sleep(BACKED_UP_LOOK_EVERY).await;
            }
            self.slots.acquire().await
        };
        let mut ended = tokio::select! {
            Some(ended) = self.tasks.join_next_with_id() => Some(ended),
            _ = slot, if wants_slot => None,
            else => std::future::pending().await,
        };
        while let Some(task) = ended.take().or_else(|| self.tasks.try_join_next_with_id()) {
            let (id, (site, result)) = joined(task)?;
            // The site may have been claimed again between its release and now.
            if self.by_site.get(&site).is_some_and(|(current, _)| *current == id) {
                self.by_site.remove(&site);
            }
            result?;
        }
        Ok(())
    }

    /// Starts no more requests, and lets those in flight end.
    pub async fn stop(mut self) -> Result<()> {
        self.stop.cancel();
        let mut result = Ok(());
        while !self.is_idle() {
            result = result.and(self.changed(false).await);
        }
        result
    }
}
