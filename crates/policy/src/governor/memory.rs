use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Limits;
use super::pauses::Pauses;
use crate::{DAY, HOUR, MINUTE, Rate, Time};

const PACE_KEPT: Duration = DAY.saturating_mul(7);
const FIRST_REST: Duration = MINUTE.saturating_mul(15);
const LONGEST_REST: Duration = HOUR.saturating_mul(6);

/// What a governor knows that outlasts a process, and that processes share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(super) pauses: Pauses,
    pub(super) pace: Option<Dated<Option<Rate>>>,
    /// How many feed runs in a row gave up.
    pub(super) rests: Option<Dated<u32>>,
    /// As of the last hand-over, and only for a site whose requests are spaced.
    pub(super) last_request: Option<Dated<()>>,
}

/// A value, and when it became so. Of two, the later holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Dated<T> {
    #[serde(with = "exact_time")]
    pub at: Time,
    pub value: T,
}

fn later<T>(ours: Option<Dated<T>>, theirs: Option<Dated<T>>) -> Option<Dated<T>> {
    theirs.into_iter().chain(ours).max_by_key(|dated| dated.at)
}

impl Memory {
    /// Takes in what another process knows. No pause gets shorter.
    pub fn merge(&mut self, other: &Self, now: Time) {
        self.pauses.merge(&other.pauses, now);
        self.pace = later(self.pace, other.pace);
        self.rests = later(self.rests, other.rests);
        self.last_request = later(self.last_request, other.last_request);
    }

    /// Dates what is dated after `horizon` as of `now`, and says whether there was any. Pauses and
    /// rests keep their lengths.
    pub fn rewind(&mut self, horizon: Time, now: Time) -> bool {
        let before = self.clone();
        self.pauses.rewind(horizon, now);
        let dates = [
            self.pace.as_mut().map(|pace| &mut pace.at),
            self.rests.as_mut().map(|rests| &mut rests.at),
            self.last_request.as_mut().map(|request| &mut request.at),
        ];
        dates.into_iter().flatten().filter(|at| **at > horizon).for_each(|at| *at = now);
        *self != before
    }

    /// The rate to which the site's requests are kept.
    pub fn pace(&self) -> Option<Rate> {
        self.pace.and_then(|pace| pace.value)
    }

    /// When the last pause or rest ends at its full length, on whichever host.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        self.pauses.last_end().max(self.rest_end()).filter(|&end| end > now)
    }

    /// Until when a run with these limits may ask none of the site's hosts.
    pub fn closed_until(&self, limits: &Limits, now: Time) -> Option<Time> {
        let rest = self.rest_end().filter(|_| limits.work == super::Work::Feeds);
        Some(self.pauses.site_end(limits)).max(rest).filter(|&end| end > now)
    }

    /// Until when a run with these limits may not ask this host.
    pub fn host_closed_until(&self, host: &str, limits: &Limits, now: Time) -> Option<Time> {
        let (pause_end, _) = self.pauses.end(host, limits);
        Some(pause_end).filter(|&end| end > now).max(self.closed_until(limits, now))
    }

    /// The pace and when it was measured, unless that is too long ago to trust.
    pub(super) fn recent_pace(&self, now: Time) -> Option<(Rate, Time)> {
        let pace = self.pace.filter(|pace| now.since(pace.at) < PACE_KEPT)?;
        Some((pace.value?, pace.at))
    }

    /// Whether the pace differed by enough to be noted.
    pub(super) fn note_pace(&mut self, pace: Option<Rate>, now: Time) -> bool {
        let news = match (self.pace(), pace) {
            (Some(old), Some(new)) => {
                !(0.99..1.1).contains(&(new.as_per_second() / old.as_per_second()))
            }
            (old, new) => old != new,
        };
        if news {
            self.pace = Some(Dated { at: now, value: pace });
        }
        news
    }

    pub(super) fn rest_end(&self) -> Option<Time> {
        let rests = self.rests?;
        let factor = 2_u32.saturating_pow(rests.value.checked_sub(1)?);
        Some(rests.at + FIRST_REST.saturating_mul(factor).min(LONGEST_REST))
    }

    pub(super) fn begin_rest(&mut self, now: Time) {
        if self.rest_end().is_none_or(|end| end <= now) {
            let before = self.rests.map_or(0, |rests| rests.value);
            self.rests = Some(Dated { at: now, value: before.saturating_add(1) });
        }
    }

    /// Whether there was a rest to forget.
    pub(super) fn end_rests(&mut self, now: Time) -> bool {
        let rested = self.rest_end().is_some();
        if rested {
            self.rests = Some(Dated { at: now, value: 0 });
        }
        rested
    }
}

/// A `Time` is written in whole seconds, which would cut a pause short.
pub(super) mod exact_time {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Time;

    pub fn serialize<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(time.unix_micros())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        i64::deserialize(deserializer).map(Time::from_unix_micros)
    }
}
