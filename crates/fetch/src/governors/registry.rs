use std::collections::HashMap;
use std::sync::Arc;

use mannerly_policy::governor::{Governor, Memory, RECENT, SiteSettings, SiteStatus};
use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Groups, Site, Time};
use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;
use url::Url;

use super::site::{SharedGovernor, SiteActivity};
use crate::Clock;

/// Bounds the memory of a service that is answered by a million sites in minutes.
const MOST_ANSWERS_KEPT: usize = 50_000;

/// The governors of all sites. What should outlast the process is handed in and out here.
pub struct Governors {
    clock: Clock,
    groups: RwLock<Groups>,
    registry: Mutex<Registry>,
    unsaved: Mutex<HashMap<Site, Memory>>,
    unsaved_changed: Notify,
}

#[derive(Default)]
struct Registry {
    live: HashMap<Site, Arc<SharedGovernor>>,
    /// Of sites that are not live.
    memories: HashMap<Site, Memory>,
    /// When those last answered, if that was lately.
    answered_at: HashMap<Site, Time>,
    settings: HashMap<Site, SiteSettings>,
    /// Of the activity that has been taken.
    totals: Totals,
}

impl Registry {
    fn memory(&self, site: &Site) -> Memory {
        match self.live.get(site) {
            Some(shared) => shared.governor().memory().clone(),
            None => self.memories.get(site).cloned().unwrap_or_default(),
        }
    }

    fn merge(&mut self, site: &Site, memory: &Memory, now: Time) {
        match self.live.get(site) {
            Some(shared) => shared.change(|state| state.governor.merge(memory, now)),
            None => self.memories.entry(site.clone()).or_default().merge(memory, now),
        }
    }

    /// A platform's pause still holds for its subdomains once they are sites of their own again.
    fn paused_platform(&self, site: &Site, now: Time) -> Option<Memory> {
        let mut memories = site.platforms().map(|platform| self.memory(&platform));
        memories.find(|memory| memory.paused_until(now).is_some())
    }
}

/// All sites together, since the process started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub requests: u64,
    pub refusals: u64,
    /// Sites that are paused now.
    pub paused: u64,
}

impl Totals {
    fn add(&mut self, activity: &SiteActivity) {
        self.requests += activity.requests;
        self.refusals += activity.refusals;
    }
}

impl Governors {
    pub(crate) fn new(groups: Groups, clock: Clock) -> Self {
        Self {
            clock,
            groups: RwLock::new(groups),
            registry: Mutex::default(),
            unsaved: Mutex::default(),
            unsaved_changed: Notify::new(),
        }
    }

    /// The site whose governor watches over `url`. `None` for a URL without a host.
    pub fn site_of(&self, url: &Url) -> Option<Site> {
        Some(self.group(&Site::of(url)?))
    }

    /// The site with which `site` is grouped, or else itself.
    pub fn group(&self, site: &Site) -> Site {
        self.groups.read().site_of(site)
    }

    /// The suffixes whose subdomains are one site, in order.
    pub fn platforms(&self) -> Vec<Site> {
        self.groups.read().platforms()
    }

    /// How a site stands, if it is in use in this process.
    pub fn status(&self, site: &Site) -> Option<SiteStatus> {
        let shared = self.registry.lock().live.get(&self.group(site))?.clone();
        Some(shared.governor().status(None, self.clock.now()))
    }

    /// The site's pauses and pace.
    pub fn memory(&self, site: &Site) -> Memory {
        let site = self.group(site);
        let now = self.clock.now();
        let registry = self.registry.lock();
        let mut memory = registry.memory(&site);
        if let Some(inherited) = registry.paused_platform(&site, now) {
            memory.merge(&inherited, now);
        }
        memory
    }

    /// Takes in a memory from before a restart, or from another process.
    pub fn remember(&self, site: &Site, memory: &Memory) {
        let site = self.group(site);
        self.registry.lock().merge(&site, memory, self.clock.now());
    }

    /// A site's lasting settings.
    pub fn settings(&self, site: &Site) -> SiteSettings {
        let site = self.group(site);
        self.registry.lock().settings.get(&site).copied().unwrap_or_default()
    }

    /// Sets a site's lasting settings, also for runs under way. Says whether that gathered a
    /// platform's subdomains into one site, or let them go.
    pub fn set_settings(&self, site: &Site, settings: SiteSettings) -> bool {
        let mut registry = self.registry.lock();
        if let Some(shared) = registry.live.get(site) {
            shared.change(|state| state.governor.set_settings(settings));
        }
        if settings == SiteSettings::default() {
            registry.settings.remove(site);
        } else {
            registry.settings.insert(site.clone(), settings);
        }
        let regrouped =
            self.groups.write().set_has_settings(site, settings != SiteSettings::default());
        if regrouped {
            self.gather_pauses(&mut registry, site);
        }
        regrouped
    }

    /// A host that asked for a pause must not be requested sooner because it joined a platform.
    fn gather_pauses(&self, registry: &mut Registry, platform: &Site) {
        let now = self.clock.now();
        let mut gathered = Memory::default();
        for site in registry.live.keys().chain(registry.memories.keys()) {
            let memory = registry.memory(site);
            if memory.paused_until(now).is_some() && self.group(site) == *platform {
                gathered.merge(&memory, now);
            }
        }
        registry.merge(platform, &gathered, now);
    }

    /// Adds to the changed memories what the next owner of these sites needs besides.
    pub fn hand_over(&self, partitions: Partitions) {
        for shared in
            self.registry.lock().live.values().filter(|shared| partitions.has(&shared.site))
        {
            let mut governor = shared.governor();
            governor.hand_over();
            if let Some(memory) = governor.take_changed_memory() {
                self.note_changed(&shared.site, memory);
            }
        }
    }

    /// Waits until [`Self::take_changed_memories`] may have something. For one task only.
    pub async fn memories_changed(&self) {
        self.unsaved_changed.notified().await;
    }

    pub fn take_changed_memories(&self) -> HashMap<Site, Memory> {
        std::mem::take(&mut self.unsaved.lock())
    }

    /// What each site saw since the last call. Governors that are idle are dropped on the way.
    pub fn take_activity(&self) -> Vec<(Site, SiteActivity)> {
        let now = self.clock.now();
        let mut taken = Vec::new();
        let Registry { live, memories, answered_at, totals, .. } = &mut *self.registry.lock();
        answered_at.retain(|_, at| now.since(*at) < RECENT);
        live.retain(|site, shared| {
            let mut state = shared.state.lock();
            if state.activity.requests > 0 {
                totals.add(&state.activity);
                taken.push((site.clone(), std::mem::take(&mut state.activity)));
                return true;
            }
            let unused = Arc::strong_count(shared) == 1;
            let idle = unused && state.governor.idle_from().is_some_and(|from| from <= now);
            if idle && *state.governor.memory() != Memory::default() {
                memories.insert(site.clone(), state.governor.memory().clone());
            }
            if idle && answered_at.len() < MOST_ANSWERS_KEPT {
                answered_at.extend(state.governor.answered_at().map(|at| (site.clone(), at)));
            }
            !idle
        });
        taken
    }

    pub fn totals(&self) -> Totals {
        let now = self.clock.now();
        let registry = self.registry.lock();
        let paused = |memory: &Memory| u64::from(memory.paused_until(now).is_some());
        let mut totals =
            Totals { paused: registry.memories.values().map(paused).sum(), ..registry.totals };
        for shared in registry.live.values() {
            let state = shared.state.lock();
            totals.add(&state.activity);
            totals.paused += paused(state.governor.memory());
        }
        totals
    }

    /// The site's governor. If it is not live, it is made from what is remembered.
    pub(crate) fn get(&self, site: &Site) -> Arc<SharedGovernor> {
        let site = &self.group(site);
        let mut registry = self.registry.lock();
        if let Some(shared) = registry.live.get(site) {
            return shared.clone();
        }
        let mut governor = Governor::new(registry.settings.get(site).copied().unwrap_or_default());
        if let Some(memory) = registry.memories.remove(site) {
            governor.merge(&memory, self.clock.now());
        }
        if let Some(at) = registry.answered_at.remove(site) {
            governor.recall_answer(at);
        }
        if let Some(inherited) = registry.paused_platform(site, self.clock.now()) {
            governor.merge(&inherited, self.clock.now());
        }
        let shared = Arc::new(SharedGovernor::new(site.clone(), governor));
        registry.live.insert(site.clone(), shared.clone());
        shared
    }

    pub(super) fn note_changed(&self, site: &Site, memory: Memory) {
        self.unsaved.lock().insert(site.clone(), memory);
        self.unsaved_changed.notify_one();
    }
}
