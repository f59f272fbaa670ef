use std::collections::BTreeMap;
use std::sync::Arc;

use super::spacing::RunSpacer;
use super::{GiveUp, RunLimits, SiteSettings, Symptom, WaitReason, Work};
use crate::Time;

const REFUSALS_TO_GIVE_UP: u32 = 30;
pub(super) const LOST_URLS_TO_GIVE_UP: u32 = 3;

/// The governor's record of one run.
#[derive(Debug, Default)]
pub(super) struct RunState {
    pub limits: Arc<RunLimits>,
    pub in_flight: u32,
    pub spacer: RunSpacer,
    /// The number of the site's latest request that was this run's.
    pub last_turn: u64,
    pub waiting: Option<WaitingRequest>,
    /// Whether it last waited for the pace, or for a connection although it has them all.
    pub was_held_back: bool,
    pub gave_up: Option<GiveUp>,
    /// It has stopped waiting out an outage. Until the next answer, its failures are final.
    pub found_site_down: bool,
    pub total_refusals: u64,
    /// Results that would be refusals, if their symptom turned out to be a limiter's.
    pub suspects: BTreeMap<Symptom, u64>,
    /// The connections left to it by refusals, while they are fewer than its setting.
    reduced: Option<u32>,
    /// Since the site's last answer: refusals, and URLs that used all their attempts.
    refusals: u32,
    lost_urls: u32,
}

/// A run's place in the line.
#[derive(Debug)]
pub(super) struct WaitingRequest {
    pub host: Arc<str>,
    pub for_solo_retry: bool,
    /// Since when other runs have been held back for it.
    pub turn_since: Option<Time>,
}

impl RunState {
    pub fn new(limits: RunLimits) -> Self {
        Self { limits: Arc::new(limits), ..Self::default() }
    }

    pub fn max_connections(&self, site: &SiteSettings) -> u32 {
        self.limits.own.connections.or(site.connections).unwrap_or(self.limits.connections).max(1)
    }

    pub fn connections(&self, site: &SiteSettings) -> u32 {
        self.max_connections(site).min(self.reduced.unwrap_or(u32::MAX))
    }

    pub fn halve_connections(&mut self, site: &SiteSettings) {
        self.reduced = Some((self.connections(site) / 2).max(1));
    }

    pub fn add_connection(&mut self, site: &SiteSettings) {
        let most = self.max_connections(site);
        self.reduced = self.reduced.map(|reduced| reduced + 1).filter(|&wider| wider < most);
    }

    pub fn wait(&mut self, host: Arc<str>, for_solo_retry: bool, reason: WaitReason) {
        self.waiting = Some(WaitingRequest { host, for_solo_retry, turn_since: None });
        self.was_held_back = match reason {
            WaitReason::Pace | WaitReason::Turn => true,
            WaitReason::Busy => self.reduced.is_none(),
            _ => false,
        };
    }

    /// Lower goes first: whoever was served longest ago, and the validator after all others. So do
    /// articles while feeds wait; with a crawl they take turns, or a long one would starve them.
    pub fn turn_order(&self, feeds_wait: bool) -> (bool, u64) {
        let goes_last = match self.limits.work {
            Work::Crawl | Work::Feeds => false,
            Work::Articles => feeds_wait,
            Work::Validator => true,
        };
        (goes_last, self.last_turn)
    }

    pub fn on_answer(&mut self) {
        self.refusals = 0;
        self.lost_urls = 0;
    }

    /// A crawl keeps its pages for later. Feeds have a schedule of their own for failures.
    pub fn on_site_down(&mut self, symptom: Symptom) {
        match self.limits.work {
            Work::Crawl => self.gave_up = Some(GiveUp::Down(symptom)),
            Work::Feeds | Work::Articles | Work::Validator => self.found_site_down = true,
        }
    }

    /// Whether this refusal is the one that makes the run give up.
    pub fn on_refusal(&mut self, counts: bool, url_lost: bool) -> bool {
        self.total_refusals += 1;
        self.refusals += u32::from(counts);
        self.lost_urls += u32::from(url_lost);
        let hopeless =
            self.refusals >= REFUSALS_TO_GIVE_UP || self.lost_urls >= LOST_URLS_TO_GIVE_UP;
        let gives_up = hopeless && self.gave_up.is_none();
        if gives_up {
            self.gave_up = Some(GiveUp::Refused);
        }
        gives_up
    }
}
