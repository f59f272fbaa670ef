use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::pause_list::PauseList;
use super::{Limits, Symptom};
use crate::{DAY, HOUR, MINUTE, Rate, Time};

const PACE_KEPT: Duration = DAY.saturating_mul(7);
const MOST_SYMPTOMS: usize = 8;
const FIRST_REST: Duration = MINUTE.saturating_mul(15);
const LONGEST_REST: Duration = HOUR.saturating_mul(6);

/// What a governor knows that outlasts a process, and that processes share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(super) pauses: PauseList,
    pub(super) pace: Option<Dated<Option<Rate>>>,
    /// How the site's limiter refuses, where it does not say that it does.
    pub(super) symptoms: Option<Dated<Vec<Symptom>>>,
    pub(super) ban: Option<Dated<()>>,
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

fn keep_later<T: Clone>(ours: &mut Option<Dated<T>>, theirs: &Option<Dated<T>>) {
    let date = |dated: &Option<Dated<T>>| dated.as_ref().map(|dated| dated.at);
    if date(theirs) > date(ours) {
        ours.clone_from(theirs);
    }
}

impl Memory {
    /// Takes in what another process knows. No pause gets shorter.
    pub fn merge(&mut self, other: &Self, now: Time) {
        self.pauses.merge(&other.pauses, now);
        keep_later(&mut self.pace, &other.pace);
        keep_later(&mut self.symptoms, &other.symptoms);
        keep_later(&mut self.ban, &other.ban);
        keep_later(&mut self.rests, &other.rests);
        keep_later(&mut self.last_request, &other.last_request);
    }

    /// Dates what is dated after `horizon` as of `now`, and says whether there was any. PauseList and
    /// rests keep their lengths.
    pub fn rewind(&mut self, horizon: Time, now: Time) -> bool {
        let before = self.clone();
        self.pauses.rewind(horizon, now);
        let dates = [
            self.pace.as_mut().map(|pace| &mut pace.at),
            self.symptoms.as_mut().map(|symptoms| &mut symptoms.at),
            self.ban.as_mut().map(|ban| &mut ban.at),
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

    /// When the last pause or rest ends, on whichever host, for the work that drew it.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        self.pauses.last_capped_end().max(self.rest_end()).filter(|&end| end > now)
    }

    /// Until when a run with these limits may ask none of the site's hosts.
    pub fn closed_until(&self, limits: &Limits, now: Time) -> Option<Time> {
        let rest = self.rest_end().filter(|_| limits.work == super::Work::Feeds);
        Some(self.pauses.site_end(limits).0).max(rest).filter(|&end| end > now)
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

    pub(super) fn refuses_with(&self, now: Time) -> &[Symptom] {
        match &self.symptoms {
            Some(known) if now.since(known.at) < PACE_KEPT => &known.value,
            _ => &[],
        }
    }

    pub(super) fn note_symptom(&mut self, symptom: Symptom, now: Time) {
        let earlier = self.refuses_with(now).iter().copied().filter(|&known| known != symptom);
        let symptoms = [symptom].into_iter().chain(earlier).take(MOST_SYMPTOMS).collect();
        self.symptoms = Some(Dated { at: now, value: symptoms });
    }

    /// Whether there were any to forget.
    pub(super) fn forget_symptoms(&mut self, now: Time) -> bool {
        let were_known = !self.refuses_with(now).is_empty();
        if were_known {
            self.symptoms = Some(Dated { at: now, value: Vec::new() });
        }
        were_known
    }

    /// `pace` is the one for the next run to keep.
    pub(super) fn note_ban(&mut self, pace: Option<Rate>, now: Time) {
        self.ban = Some(Dated { at: now, value: () });
        self.pace = Some(Dated { at: now, value: pace });
    }

    pub(super) fn was_banned_lately(&self, now: Time) -> bool {
        self.ban.is_some_and(|ban| now.since(ban.at) < PACE_KEPT)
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
