//! Tells an outage of our own network from the failure of a site.
//!
//! A failure at the network is the site's only if some site answers after it. When none does by
//! itself, *witnesses* are asked: other sites that were healthy. If those are silent too, the fault
//! is ours, and feeds [wait for the network](NetworkWait) until a witness answers again.

#[cfg(test)]
mod tests;
mod wait;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use wait::NetworkWait;

use crate::{DAY, MINUTE, SECOND, Site, Time};

/// So many healthy sites that are silent, with no answer between, make an outage.
const SITES_FOR_OUTAGE: usize = 3;
/// Fewer than so many may all have died, so their silence is an outage only for a while.
const MANY_SITES: usize = 5;
const LONGEST_OUTAGE_OF_FEW: Duration = DAY.saturating_mul(2);
/// Enough that one provider's outage is seldom taken for ours.
const MOST_WITNESSES: usize = 8;
const MOST_SILENT_KEPT: usize = 256;
/// During an outage, one witness is asked in this time at most, unless feeds are checked more often.
const RETEST_AFTER: Duration = MINUTE;
/// For so long after a test, the further failures of the site that caused it need no other.
const BLAME_LASTS: Duration = MINUTE.saturating_mul(5);

/// What one process knows of its own network.
#[derive(Debug, Default)]
pub struct Connectivity {
    state: LinkState,
    answered_at: Option<Time>,
    /// When witnesses were last heard out.
    tested_at: Option<Time>,
    /// When the last outage ended.
    back_at: Option<Time>,
    /// Whether it has met any outage, its own or an earlier process's.
    has_met_outage: bool,
    /// Healthy sites that have failed since the last answer.
    silent: HashSet<Site>,
    blamed_at: HashMap<Site, Time>,
    /// For want of a witness, one waiting feed of this site is tried.
    probe: Option<Site>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum LinkState {
    #[default]
    Up,
    /// An earlier process found it down, and this one has not tested it.
    Recalled {
        since: Time,
    },
    Down {
        since: Time,
    },
    /// A few sites have been silent for so long that they are taken for dead.
    GivenUp,
}

/// A request that brought no response.
#[derive(Debug, Clone, Copy)]
pub struct NetworkFailure<'a> {
    pub site: &'a Site,
    pub started: Time,
    pub ended: Time,
}

/// How our own network stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NetworkVerdict {
    /// It works, or nothing can show that it does not.
    Up,
    Down {
        since: Time,
    },
}

/// What the log should say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutageChange {
    Began,
    /// An earlier process saw it begin.
    GoesOn {
        since: Time,
    },
    Ended {
        since: Time,
    },
    /// Too few sites are silent to go on taking it for an outage.
    GivenUp,
}

impl Connectivity {
    /// Any HTTP response is an answer, a refusal too.
    pub fn on_answer(&mut self, site: &Site, now: Time) -> Option<OutageChange> {
        self.answered_at = Some(now);
        self.silent.clear();
        self.probe = None;
        self.blamed_at.remove(site);
        match std::mem::take(&mut self.state) {
            LinkState::Up | LinkState::GivenUp => None,
            LinkState::Recalled { since } => Some(OutageChange::Ended { since }),
            LinkState::Down { since } => {
                self.back_at = Some(now);
                Some(OutageChange::Ended { since })
            }
        }
    }

    /// A request to a site that was healthy has failed at the network.
    pub fn on_silence(&mut self, site: &Site) {
        if self.silent.len() < MOST_SILENT_KEPT {
            self.silent.insert(site.clone());
        }
    }

    /// A feed has come up that waits for the network, perhaps since before this process started.
    pub fn recall(&mut self, wait: NetworkWait) -> Option<OutageChange> {
        let since = wait.outage_since;
        if std::mem::replace(&mut self.has_met_outage, true) {
            return None;
        }
        if self.answered_at.is_some() {
            return Some(OutageChange::Ended { since });
        }
        self.state = LinkState::Recalled { since };
        None
    }

    /// Whether a request that `started` then and failed should be judged at once, before its site's
    /// governor tries it again.
    pub fn is_in_doubt(&self, started: Time) -> bool {
        match self.state {
            LinkState::Up => self.silent.len() >= SITES_FOR_OUTAGE || self.back_at > Some(started),
            LinkState::Recalled { .. } | LinkState::Down { .. } => true,
            LinkState::GivenUp => false,
        }
    }

    /// How the network stood for a request that failed. `None` until an answer or a test tells.
    pub fn judge(&self, failure: NetworkFailure) -> Option<NetworkVerdict> {
        let is_later = |time: Option<Time>| time > Some(failure.ended);
        let is_blamed =
            self.blamed_at.get(failure.site).is_some_and(|&at| failure.ended < at + BLAME_LASTS);
        match self.state {
            LinkState::Down { since } => Some(NetworkVerdict::Down { since }),
            LinkState::Recalled { .. } => None,
            LinkState::Up if self.back_at > Some(failure.started) => {
                Some(NetworkVerdict::Down { since: failure.started })
            }
            LinkState::Up => (is_blamed || is_later(self.answered_at) || is_later(self.tested_at))
                .then_some(NetworkVerdict::Up),
            LinkState::GivenUp => Some(NetworkVerdict::Up),
        }
    }

    /// How it stands for a feed with this interval that has waited. `None` if it is time for a test.
    pub fn current(&self, interval: Duration, now: Time) -> Option<NetworkVerdict> {
        let retest_after = interval.clamp(SECOND, RETEST_AFTER);
        let is_fresh = self.tested_at.is_some_and(|at| now.since(at) < retest_after);
        match self.state {
            LinkState::Up | LinkState::GivenUp => Some(NetworkVerdict::Up),
            LinkState::Recalled { .. } => None,
            LinkState::Down { since } => is_fresh.then_some(NetworkVerdict::Down { since }),
        }
    }

    /// Which of these healthy sites a test asks, one after another until one answers. They are
    /// drawn anew each time, so that no site bears all tests, and no dead one spoils them.
    pub fn choose_witnesses(&self, mut healthy: Vec<Site>, now: Time) -> Vec<Site> {
        let seed = now.unix_micros().cast_unsigned();
        healthy.sort_by_cached_key(|site| xxh3_64_with_seed(site.as_str().as_bytes(), seed));
        if let LinkState::Down { .. } = self.state {
            healthy.truncate(1);
            return healthy;
        }
        healthy.retain(|site| !self.silent.contains(site));
        let could_show_outage = healthy.len() + self.silent.len() >= SITES_FOR_OUTAGE;
        healthy.truncate(if could_show_outage { MOST_WITNESSES } else { 0 });
        healthy
    }

    /// A test that `suspect` caused could ask nobody. No answer would ever end the outage, so a
    /// feed of that site stands in for the witness.
    pub fn on_no_witness(&mut self, suspect: &Site) {
        if let LinkState::Down { .. } = self.state {
            self.probe = Some(suspect.clone());
        }
    }

    pub fn wants_probe(&self, site: &Site) -> bool {
        self.probe.as_ref() == Some(site)
    }

    /// Whether a waiting feed of this site is to be tried now. It is true once for each test.
    pub fn take_probe(&mut self, site: &Site) -> bool {
        self.probe.take_if(|probe| probe == site).is_some()
    }

    /// Ends a test that `suspect` caused. Each witness's answer or silence has been noted.
    pub fn on_tested(&mut self, suspect: &Site, began: Time, now: Time) -> Option<OutageChange> {
        self.tested_at = Some(now);
        let silent = if self.answered_at >= Some(began) { 0 } else { self.silent.len() };
        let (state, change) = match self.state {
            LinkState::Up if silent >= SITES_FOR_OUTAGE => {
                self.has_met_outage = true;
                (LinkState::Down { since: began }, Some(OutageChange::Began))
            }
            LinkState::Recalled { .. } if silent < SITES_FOR_OUTAGE => {
                (LinkState::Up, Some(OutageChange::GivenUp))
            }
            LinkState::Recalled { since } | LinkState::Down { since }
                if silent < MANY_SITES && now.since(since) >= LONGEST_OUTAGE_OF_FEW =>
            {
                (LinkState::GivenUp, Some(OutageChange::GivenUp))
            }
            LinkState::Recalled { since } => {
                (LinkState::Down { since }, Some(OutageChange::GoesOn { since }))
            }
            state => (state, None),
        };
        self.state = state;
        self.blamed_at.retain(|_, at| state == LinkState::Up && now.since(*at) < BLAME_LASTS);
        if state == LinkState::Up && self.back_at < Some(began) {
            self.blamed_at.insert(suspect.clone(), now);
        }
        change
    }
}
