use std::sync::Arc;

use super::beat::Spacing;
use super::{Limits, Reason, Settings, Work};
use crate::Time;

const REFUSALS_TO_GIVE_UP: u32 = 30;
const LOST_URLS_TO_GIVE_UP: u32 = 3;

/// The governor's record of one run.
#[derive(Debug)]
pub(super) struct Run {
    pub limits: Arc<Limits>,
    pub in_flight: u32,
    pub spacing: Spacing,
    /// The number of the site's latest request that was this run's.
    pub last_turn: u64,
    pub waiting: Option<Waiting>,
    /// Whether it last waited for the pace, or for a connection although it has them all.
    pub pressing: bool,
    pub gave_up: bool,
    /// The connections left to it by refusals, while they are fewer than its setting.
    reduced: Option<u32>,
    /// Since the site's last answer: refusals, and URLs that used all their attempts.
    refusals: u32,
    lost_urls: u32,
}

/// A run's place in the line.
#[derive(Debug)]
pub(super) struct Waiting {
    pub host: Arc<str>,

    /// Since when other runs have been held back for it.
    pub called: Option<Time>,
}

impl Run {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits: Arc::new(limits),
            in_flight: 0,
            spacing: Spacing::default(),
            last_turn: 0,
            waiting: None,
            pressing: false,
            gave_up: false,
            reduced: None,
            refusals: 0,
            lost_urls: 0,
        }
    }

    pub fn max_connections(&self, site: &Settings) -> u32 {
        self.limits.own.connections.or(site.connections).unwrap_or(self.limits.connections).max(1)
    }

    pub fn connections(&self, site: &Settings) -> u32 {
        self.max_connections(site).min(self.reduced.unwrap_or(u32::MAX))
    }

    pub fn halve(&mut self, site: &Settings) {
        self.reduced = Some((self.connections(site) / 2).max(1));
    }

    pub fn widen(&mut self, site: &Settings) {
        let most = self.max_connections(site);
        self.reduced = self.reduced.map(|reduced| reduced + 1).filter(|&wider| wider < most);
    }

    pub fn wait(&mut self, host: Arc<str>, reason: Reason) {
        self.waiting = Some(Waiting { host, called: None });
        self.pressing = match reason {
            Reason::Pace | Reason::Turn => true,
            Reason::Busy => self.reduced.is_none(),
            _ => false,
        };
    }

    /// Lower goes first: whoever was served longest ago, and the validator after all others.
    pub fn place(&self) -> (bool, u64) {
        (self.limits.work == Work::Validator, self.last_turn)
    }

    pub fn on_answer(&mut self) {
        (self.refusals, self.lost_urls) = (0, 0);
    }

    /// Whether this refusal is the one that makes the run give up.
    pub fn on_refusal(&mut self, counts: bool, url_lost: bool) -> bool {
        self.refusals += u32::from(counts);
        self.lost_urls += u32::from(url_lost);
        let hopeless =
            self.refusals >= REFUSALS_TO_GIVE_UP || self.lost_urls >= LOST_URLS_TO_GIVE_UP;
        hopeless && !std::mem::replace(&mut self.gave_up, true)
    }
}
