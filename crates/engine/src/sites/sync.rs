//! Keeps the door and the database in step, and so this process with the others.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Clock, Door, SiteActivity};
use mannerly_policy::governor::Memory;
use mannerly_policy::{DAY, HOUR, SECOND, Site, Time};
use mannerly_store::sites::activity::{self, Bucket};
use mannerly_store::sites::{self, LastRequest, Revisions};
use mannerly_store::{Result, Store, Tx, optouts};
use tokio::sync::{Mutex, watch};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::SitesConfig;

/// Memories that change within this time of a write share the next one.
const WRITE_GAP: Duration = Duration::from_millis(100);
/// The activity is written once for so many looks, or less often while many sites are busy.
const LOOKS_PER_RECORD: u32 = 4;
const RECORD_TIME_PER_SITE: Duration = Duration::from_millis(6);
const SITES_PER_WRITE: usize = 500;
const SITES_PER_SWEEP: usize = 5000;
const SITES_KEPT: Duration = DAY.saturating_mul(30);

pub(crate) struct SiteSync {
    store: Store,
    door: Door,
    clock: Clock,
    config: SitesConfig,
    seen: Mutex<Revisions>,
    /// Kept here until they are written.
    unsaved: Mutex<HashMap<Site, Memory>>,
    /// So that a flush also waits for the activity that is being written.
    recording: Mutex<()>,
    regrouped: watch::Sender<()>,
}

impl SiteSync {
    /// How often to look at what other processes have stored.
    pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(500);

    pub(crate) async fn load(
        store: Store,
        door: Door,
        clock: Clock,
        config: &SitesConfig,
    ) -> Result<Arc<Self>> {
        for (site, &settings) in &config.settings {
            door.governors().set_settings(site, settings);
        }
        let site_sync = Self {
            store,
            door,
            clock,
            config: config.clone(),
            seen: Mutex::default(),
            unsaved: Mutex::default(),
            recording: Mutex::default(),
            regrouped: watch::Sender::new(()),
        };
        site_sync.catch_up().await?;
        Ok(Arc::new(site_sync))
    }

    /// Works until the handle is dropped.
    pub(crate) fn spawn(self: Arc<Self>, look_every: Duration) -> AbortOnDropHandle<()> {
        AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::join!(
                self.keep_saving(),
                self.keep_looking(look_every),
                self.keep_recording(look_every * LOOKS_PER_RECORD)
            );
        }))
    }

    async fn keep_saving(&self) {
        loop {
            self.door.governors().memories_changed().await;
            if let Err(error) = self.save_memories().await {
                tracing::warn!(%error, "the sites' pauses could not be stored yet");
                while self.save_memories().await.is_err() {
                    sleep(SECOND).await;
                }
            }
            sleep(WRITE_GAP).await;
        }
    }

    async fn keep_looking(&self, interval: Duration) {
        loop {
            sleep(interval).await;
            if let Err(error) = self.catch_up().await {
                tracing::debug!(%error, "the sites' changes could not be read");
            }
        }
    }

    async fn keep_recording(&self, interval: Duration) {
        let mut busy_sites = 0;
        let mut swept_at = Time::MIN;
        loop {
            sleep((RECORD_TIME_PER_SITE * busy_sites).max(interval)).await;
            match self.record_activity().await {
                Ok(count) => busy_sites = u32::try_from(count).unwrap_or(u32::MAX),
                Err(error) => tracing::debug!(%error, "the sites' activity could not be stored"),
            }
            if busy_sites > 0 && self.clock.now().since(swept_at) > HOUR {
                swept_at = self.clock.now();
                if let Err(error) = self.sweep().await {
                    tracing::debug!(%error, "idle sites could not be forgotten");
                }
            }
        }
    }

    /// Stores the sites' pauses and activity now, not in a moment.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.save_memories().await?;
        self.record_activity().await?;
        Ok(())
    }

    /// Changes when a platform's subdomains become one site, or cease to be.
    pub(crate) fn regrouped(&self) -> watch::Receiver<()> {
        self.regrouped.subscribe()
    }

    /// Hands the door what was stored since the last look.
    pub(crate) async fn catch_up(&self) -> Result<()> {
        let mut seen = self.seen.lock().await;
        let known = *seen;
        let read = self.store.read(move |tx| {
            let latest = sites::revisions(tx)?;
            let mut changed = Vec::new();
            if latest.sites != known.sites {
                changed = sites::changed_after(tx, known.sites)?;
            }
            let mut optouts = None;
            if latest.optouts != known.optouts {
                optouts = Some(optouts::list(tx, "", usize::MAX)?);
            }
            Ok((latest, changed, optouts))
        });
        let (latest, changed, optouts) = read.await?;
        let now = self.clock.now();
        for mut stored in changed {
            stored.memory.rewind(now + crate::clock::SKEW, now);
            self.door.governors().remember(&stored.site, &stored.memory);
            let settings = self.config.in_force(&stored.site, stored.settings);
            if self.door.governors().set_settings(&stored.site, settings) {
                self.regrouped.send_replace(());
            }
        }
        if let Some(optouts) = optouts {
            self.door.set_optouts(optouts.into_iter().map(|optout| optout.domain).collect());
        }
        *seen = latest;
        Ok(())
    }

    pub(crate) async fn save_memories(&self) -> Result<()> {
        let mut unsaved = self.unsaved.lock().await;
        unsaved.extend(self.door.governors().take_changed_memories());
        while !unsaved.is_empty() {
            let part = unsaved.iter().take(SITES_PER_WRITE);
            let part: HashMap<_, _> =
                part.map(|(site, memory)| (site.clone(), memory.clone())).collect();
            let (saved, now) = (Vec::from_iter(part.keys().cloned()), self.clock.now());
            self.store.write(move |tx| sites::merge_memories(tx, part, now)).await?;
            for site in saved {
                unsaved.remove(&site);
            }
        }
        Ok(())
    }

    /// Returns how many sites had any.
    async fn record_activity(&self) -> Result<usize> {
        let _one_at_a_time = self.recording.lock().await;
        let (mut seen, now) = (self.door.governors().take_activity(), self.clock.now());
        seen.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        for part in seen.chunks(SITES_PER_WRITE).map(<[_]>::to_vec) {
            self.store.write_yielding(move |tx| record(tx, &part, now)).await?;
        }
        Ok(seen.len())
    }

    /// Forgets the sites that have not been asked for long.
    async fn sweep(&self) -> Result<()> {
        let idle_since = self.clock.now() - SITES_KEPT;
        let mut next = Some(String::new());
        while let Some(after) = next {
            let sweep =
                move |tx: &Tx| sites::remove_idle_since(tx, idle_since, &after, SITES_PER_SWEEP);
            next = self.store.write_yielding(sweep).await?.map(|last| last.to_string());
        }
        Ok(())
    }
}

fn record(tx: &Tx, seen: &[(Site, SiteActivity)], at: Time) -> Result<()> {
    let (mut buckets, mut last_requests) = (Vec::new(), Vec::new());
    for (site, activity) in seen {
        let SiteActivity { requests, refusals, pauses, connections, max_connections, pace } =
            *activity;
        buckets.push((site, Bucket { at, requests, refusals, pauses, pace }));
        last_requests.push((site, LastRequest { at, connections, max_connections }));
    }
    activity::add(tx, &buckets)?;
    sites::set_last_requests(tx, last_requests)?;
    // More than a write adds, so that a backlog shrinks.
    activity::prune(tx, at, 2 * SITES_PER_WRITE)
}
