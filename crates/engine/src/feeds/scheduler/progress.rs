use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Site, Time};
use mannerly_store::checks::Check;
use parking_lot::Mutex;

use crate::feeds::Tally;

/// How far a poll has come. Clones see the same counts.
#[derive(Debug, Clone, Default)]
pub struct PollProgress(Arc<Mutex<PollCounts>>);

#[derive(Debug, Default)]
struct PollCounts {
    due: u64,
    tally: Tally,
    put_off: u64,
    paused: BTreeMap<Site, Time>,
}

impl PollProgress {
    /// How many feeds were due at the start.
    pub fn due(&self) -> u64 {
        self.0.lock().due
    }

    pub fn tally(&self) -> Tally {
        self.0.lock().tally
    }

    /// The sites that are being waited for, and until when.
    pub fn paused(&self, now: Time) -> Vec<(Site, Time)> {
        let counts = self.0.lock();
        let paused = counts.paused.iter().filter(|&(_, &until)| until > now);
        paused.map(|(site, &until)| (site.clone(), until)).collect()
    }

    /// How many feeds were put off because our own network is down.
    pub(super) fn put_off(&self) -> u64 {
        self.0.lock().put_off
    }

    pub(super) fn count_put_off(&self, feeds: usize) {
        self.0.lock().put_off += feeds as u64;
    }

    pub(super) fn set_due(&self, due: u64) {
        self.0.lock().due = due;
    }

    pub(super) fn count(&self, check: &Check, lateness: Duration) {
        self.0.lock().tally.count(check, lateness);
    }

    pub(super) fn set_pause(&self, site: &Site, until: Option<Time>) {
        let paused = &mut self.0.lock().paused;
        match until {
            Some(until) => paused.insert(site.clone(), until),
            None => paused.remove(site),
        };
    }
}
