//! The site workers that are running.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};
use mannerly_store::Result;
use mannerly_store::feeds::sites::{Among, ClaimedSite};
use tokio::sync::{Notify, Semaphore};
use tokio::task::{self, JoinSet};
use tokio_util::sync::CancellationToken;

use super::job::SiteJob;
use super::site_worker::{self, Signals, joined};
use crate::process::Process;

/// How many sites are worked on at once. One that pauses or hangs gives its slot up.
const SLOTS: usize = 1024;
/// So many more are kept for sites that were prompt last time.
const PROMPT_SLOTS: usize = 256;
/// While checks are backed up, only one site is started in this time: none then waits for ever.
const BACKED_UP_START_GAP: Duration = Duration::from_millis(200);
const BACKED_UP_LOOK_EVERY: Duration = Duration::from_millis(5);

pub(super) struct Workers {
    pub job: Arc<SiteJob>,
    pub process: Process,
    pub stop: CancellationToken,
    slots: Arc<Semaphore>,
    prompt_slots: Arc<Semaphore>,
    tasks: JoinSet<(Site, Result<()>)>,
    by_site: HashMap<Site, (task::Id, Signals)>,
    last_start: Time,
}

/// How many sites to claim next: of any kind, and then of the prompt ones.
#[derive(Clone, Copy)]
pub(super) struct SitesWanted {
    pub any: usize,
    pub prompt: usize,
}

impl Workers {
    pub fn new(job: SiteJob, process: Process, stop: &CancellationToken) -> Self {
        Self {
            job: Arc::new(job),
            process,
            stop: stop.child_token(),
            slots: Arc::new(Semaphore::new(SLOTS)),
            prompt_slots: Arc::new(Semaphore::new(PROMPT_SLOTS)),
            tasks: JoinSet::new(),
            by_site: HashMap::new(),
            last_start: Time::MIN,
        }
    }

    pub fn sites_wanted(&self) -> SitesWanted {
        let wanted = if !self.job.checker.intake.is_backed_up() {
            self.job.lookahead().sites_per_claim
        } else if self.job.context().clock.now().since(self.last_start) >= BACKED_UP_START_GAP {
            1
        } else {
            0
        };
        let any = self.slots.available_permits().min(wanted);
        SitesWanted { any, prompt: self.prompt_slots.available_permits().min(wanted - any) }
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The site's worker releases it.
    pub fn start(&mut self, claimed: ClaimedSite) {
        let site = claimed.site.clone();
        let signals =
            Signals { schedule_changed: Arc::new(Notify::new()), stop: self.stop.child_token() };
        let slot = self.slots.clone().try_acquire_owned();
        let slot = slot.or_else(|_| self.prompt_slots.clone().try_acquire_owned()).ok();
        let worker = site_worker::run(self.job.clone(), claimed, signals.clone(), slot);
        let ended_site = site.clone();
        let task = self.tasks.spawn(async { (ended_site, worker.await) });
        self.by_site.insert(site, (task.id(), signals));
        self.last_start = self.job.context().clock.now();
        self.job.checker.intake.momentum.moved();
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

    /// Waits until a worker has ended, or a slot may be free for the sites that are `waiting`.
    /// Cancelling this loses nothing.
    pub async fn changed(&mut self, waiting: Option<Among>) -> Result<()> {
        let is_backed_up = self.job.checker.intake.is_backed_up();
        let free_slot = async |slots: &Semaphore| {
            if is_backed_up {
                tokio::time::sleep(BACKED_UP_LOOK_EVERY).await;
            }
            drop(slots.acquire().await);
        };
        let mut ended = tokio::select! {
            Some(ended) = self.tasks.join_next_with_id() => Some(ended),
            () = free_slot(&self.slots), if waiting.is_some() => None,
            () = free_slot(&self.prompt_slots), if waiting == Some(Among::Prompt) => None,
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
            result = result.and(self.changed(None).await);
        }
        result
    }
}
