//! What is stored of a site: its pauses, its pace and how it refuses.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{RunLimits, Symptom, WaitReason, Work};
use crate::time::doubled;
use crate::{DAY, HOUR, MINUTE, Rate, Time};

const PACE_KEPT: Duration = DAY.saturating_mul(7);
const MOST_SYMPTOMS: usize = 8;
/// Bounds the memory of a site with countless hosts that each ask for a year.
const MOST_PAUSES: usize = 512;
/// Full text is an extra, so a pause that it draws holds other work no longer than this.
const LONGEST_PAUSE_BY_ARTICLE: Duration = MINUTE.saturating_mul(5);
const FIRST_REST: Duration = MINUTE.saturating_mul(15);
const LONGEST_REST: Duration = HOUR.saturating_mul(6);

/// What a governor knows that outlasts a process, and that processes share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(super) pauses: Vec<Pause>,
    pub(super) pace: Option<Dated<Option<Rate>>>,
    /// How the site's limiter refuses, where it does not say that it does.
    pub(super) symptoms: Option<Dated<Vec<Symptom>>>,
    pub(super) ban: Option<Dated<()>>,
    /// How many feed runs in a row gave up.
    pub(super) rests: Option<Dated<u32>>,
    /// As of the last hand-over, and only for a site whose requests are spaced.
    pub(super) last_request: Option<Dated<()>>,
}

/// A pause at its full length. Each run keeps it up to its own cap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pause {
    #[serde(with = "exact_time")]
    pub since: Time,
    #[serde(with = "exact_time")]
    pub until: Time,
    pub host: Arc<str>,
    /// Whether the server chose the length.
    pub asked: bool,
    #[serde(default)]
    pub cause: WaitReason,
    /// The cap of the work that caused it.
    #[serde(default = "longest_default_cap")]
    pub cap: Duration,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_article: bool,
}

fn longest_default_cap() -> Duration {
    RunLimits::FEEDS.cap
}

impl Pause {
    /// For any work but articles.
    fn end(&self, cap: Duration) -> Time {
        let cap = if self.by_article { cap.min(LONGEST_PAUSE_BY_ARTICLE) } else { cap };
        self.until.min(self.since + cap)
    }

    fn end_for(&self, work: Work, cap: Duration) -> Time {
        if work == Work::Articles { self.until.min(self.since + cap) } else { self.end(cap) }
    }

    fn covers(&self, other: &Self) -> bool {
        (self.since >= other.since && self.until >= other.until)
            && (self.host == other.host && self.asked >= other.asked)
            && self.by_article <= other.by_article
            && self.end(self.cap) >= other.end(other.cap)
    }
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
        for pause in &other.pauses {
            self.add_pause(pause.clone(), now);
        }
        keep_later(&mut self.pace, &other.pace);
        keep_later(&mut self.symptoms, &other.symptoms);
        keep_later(&mut self.ban, &other.ban);
        keep_later(&mut self.rests, &other.rests);
        keep_later(&mut self.last_request, &other.last_request);
    }

    /// Moves every time that lies after `horizon` back to `now`, and says whether there was any.
    /// Pauses and rests keep their lengths.
    pub fn rewind(&mut self, horizon: Time, now: Time) -> bool {
        let before = self.clone();
        for pause in self.pauses.iter_mut().filter(|pause| pause.since > horizon) {
            pause.until = now + pause.until.since(pause.since);
            pause.since = now;
        }
        let dates = [
            self.pace.as_mut().map(|pace| &mut pace.at),
            self.symptoms.as_mut().map(|symptoms| &mut symptoms.at),
            self.ban.as_mut().map(|ban| &mut ban.at),
            self.rests.as_mut().map(|rests| &mut rests.at),
            self.last_request.as_mut().map(|request| &mut request.at),
        ];
        for at in dates.into_iter().flatten().filter(|at| **at > horizon) {
            *at = now;
        }
        *self != before
    }

    /// The rate to which the site's requests are kept.
    pub fn pace(&self) -> Option<Rate> {
        self.pace.and_then(|pace| pace.value)
    }

    /// When the last pause or rest ends, on whichever host, for the work that caused it.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        let pause_end = self.pauses.iter().map(|pause| pause.end(pause.cap)).max();
        pause_end.max(self.rest_end()).filter(|&end| end > now)
    }

    /// Until when a run with these limits may not ask this host, or with `None` any of the site's.
    pub fn closed_until(&self, host: Option<&str>, limits: &RunLimits, now: Time) -> Option<Time> {
        Some(self.pause_or_rest_end(host, limits).0).filter(|&end| end > now)
    }

    /// The end of the last pause or rest that holds a run, for one host or for all. It may be past.
    pub(super) fn pause_or_rest_end(
        &self,
        host: Option<&str>,
        limits: &RunLimits,
    ) -> (Time, WaitReason) {
        let (end, reason) = self.pause_end(host, limits);
        match self.rest_end() {
            Some(rest_end) if limits.work == Work::Feeds && rest_end >= end => {
                (rest_end, WaitReason::Resting)
            }
            _ => (end, reason),
        }
    }

    /// The same, for pauses alone.
    pub(super) fn pause_end(&self, host: Option<&str>, limits: &RunLimits) -> (Time, WaitReason) {
        let site_cap = limits.cap.min(limits.site_wide_pause);
        let for_site =
            self.pauses.iter().map(|pause| (pause.end_for(limits.work, site_cap), pause.cause));
        let (site_end, reason) =
            for_site.max_by_key(|&(end, _)| end).unwrap_or((Time::MIN, WaitReason::Refused));
        let for_host = self.pauses.iter().filter(|pause| Some(&*pause.host) == host);
        match for_host.map(|pause| pause.end_for(limits.work, limits.cap)).max() {
            Some(end) if end > site_end => (end, WaitReason::HostRefused),
            _ => (site_end, reason),
        }
    }

    pub(super) fn add_pause(&mut self, pause: Pause, now: Time) {
        if pause.until <= now || self.pauses.iter().any(|kept| kept.covers(&pause)) {
            return;
        }
        self.pauses.retain(|kept| kept.until > now && !pause.covers(kept));
        self.pauses.insert(self.pauses.partition_point(|kept| kept.since <= pause.since), pause);
        if self.pauses.len() > MOST_PAUSES {
            self.pauses.remove(0);
        }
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
        let has_changed = match (self.pace(), pace) {
            (Some(old), Some(new)) => {
                !(0.99..1.1).contains(&(new.as_per_second() / old.as_per_second()))
            }
            (old, new) => old != new,
        };
        if has_changed {
            self.pace = Some(Dated { at: now, value: pace });
        }
        has_changed
    }

    pub(super) fn rest_end(&self) -> Option<Time> {
        let rests = self.rests?;
        Some(rests.at + doubled(FIRST_REST, rests.value.checked_sub(1)?).min(LONGEST_REST))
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

/// Serialises a time as microseconds, where the usual whole seconds would cut a pause short.
mod exact_time {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Time;

    pub fn serialize<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(time.unix_micros())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        i64::deserialize(deserializer).map(Time::from_unix_micros)
    }
}
