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
const SITES_KEPT: Duration = DAY.saturating_mul(30);

pub(crate) struct SiteSync {
    store: Store,
    door: Door,
    clock: Clock,
    config: SitesConfig,
    seen: Mutex<Revisions>,
    /// Kept here until they are written.
    unsaved: Mutex<HashMap<Site, Memory>>,
    swept_at: Mutex<Time>,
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
            swept_at: Mutex::new(Time::MIN),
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
        loop {
            sleep((RECORD_TIME_PER_SITE * busy_sites).max(interval)).await;
            match self.record_activity().await {
                Ok(count) => busy_sites = u32::try_from(count).unwrap_or(u32::MAX),
                Err(error) => tracing::debug!(%error, "the sites' activity could not be stored"),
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
        if !unsaved.is_empty() {
            let (memories, now) = (unsaved.clone(), self.clock.now());
            let write = self.store.write(move |tx| {
                memories
                    .iter()
                    .try_for_each(|(site, memory)| sites::merge_memory(tx, site, memory, now))
            });
            write.await?;
            unsaved.clear();
        }
        Ok(())
    }

    /// Returns how many sites had any.
    async fn record_activity(&self) -> Result<usize> {
        let mut swept_at = self.swept_at.lock().await;
        let (mut seen, now) = (self.door.governors().take_activity(), self.clock.now());
        let count = seen.len();
        if count == 0 {
            return Ok(0);
        }
        let sweep = now.since(*swept_at) > HOUR;
        if sweep {
            *swept_at = now;
        }
        let write = self.store.write(move |tx| {
            seen.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
            for (site, activity) in &seen {
                record(tx, site, activity, now)?;
            }
            if sweep {
                sites::remove_idle_since(tx, now - SITES_KEPT)?;
            }
            activity::prune(tx, now)
        });
        write.await?;
        Ok(count)
    }
}

fn record(tx: &Tx, site: &Site, seen: &SiteActivity, at: Time) -> Result<()> {
    let SiteActivity { requests, refusals, pauses, connections, max_connections, pace } = *seen;
    activity::add(tx, site, Bucket { at, requests, refusals, pauses, pace })?;
    sites::set_last_request(tx, site, LastRequest { at, connections, max_connections })
}
