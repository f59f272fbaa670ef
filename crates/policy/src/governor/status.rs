use std::time::Duration;

use super::{Capacity, GiveUp, Governor, RunId, SiteSettings, Symptom, WaitReason};
use crate::{Rate, Time};

/// A peak is measured on a few answers, so advice keeps well under it.
const SHARE_OF_PEAK: f64 = 0.9;

/// How a site stands, for progress lines and advice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SiteStatus {
    pub in_flight: u32,
    /// The connections allowed now, and the setting. Both are zero while no run is under way.
    pub connections: u32,
    pub max_connections: u32,
    /// The rate to which requests are kept, once the site's limit has shown itself.
    pub pace: Option<Rate>,
    /// Until when no request starts, and why.
    pub pause: Option<(Time, WaitReason)>,
    /// The time that the server asked for, which may lie beyond the cap.
    pub asked_until: Option<Time>,
}

/// What a site has shown of its limits, for advice.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observations {
    /// How its limiter refuses, where it does not say that it does.
    pub refuses_with: Vec<Symptom>,
    /// A rate that it accepts for as long as one likes.
    pub rate: Option<Rate>,
    /// How many requests it accepts at once, if that is what it limits.
    pub connections: Option<u32>,
    /// Set if it refused nothing, but more connections only made it slower.
    pub capacity: Option<Capacity>,
    /// How it last failed until it came back, and for how long.
    pub outage: Option<(Symptom, Duration)>,
}

impl Governor {
    pub fn observations(&self, now: Time) -> Observations {
        let is_banned =
            self.runs.values().any(|run| matches!(run.gave_up, Some(GiveUp::Banned(_))));
        Observations {
            refuses_with: self.memory.refuses_with(now).to_vec(),
            // The pace after a ban is a precaution, and not a measurement.
            rate: if is_banned { None } else { self.accepted_rate() },
            connections: self.pacer.found_concurrency(),
            capacity: self.congestion.found,
            outage: self.last_outage,
        }
    }

    /// A limiter that delays requests never refuses a probe, so the observed peak caps the rate.
    fn accepted_rate(&self) -> Option<Rate> {
        let measured = self.pacer.measured()?;
        let peak = self.congestion.found.and_then(|capacity| capacity.per_second);
        let most = peak.map_or(f64::INFINITY, |peak| peak * SHARE_OF_PEAK);
        Rate::per_second(measured.as_per_second().min(most))
    }

    /// The refusals of one run, or with `None` of all. Suspect results count once they have
    /// turned out to be refusals.
    pub fn refusals(&self, run: Option<RunId>) -> u64 {
        match run {
            Some(id) => self.runs.get(&id).map_or(0, |run| run.total_refusals),
            None => self.total_refusals,
        }
    }

    /// The site as one run sees it, or with `None` as a whole.
    pub fn status(&self, run: Option<RunId>, now: Time) -> SiteStatus {
        let mut connections = 0;
        let mut max_connections = 0;
        for (_, state) in self.runs.iter().filter(|&(&id, _)| run.is_none_or(|run| run == id)) {
            connections = connections.max(state.connections(&self.settings));
            max_connections = max_connections.max(state.max_connections(&self.settings));
        }
        let pause = match run.and_then(|id| self.runs.get(&id)) {
            Some(run) => Some(self.memory.pause_or_rest_end(None, &run.limits)),
            None => self.memory.paused_until(now).map(|until| (until, WaitReason::Refused)),
        };
        let asked = self.memory.pauses.iter().filter(|pause| pause.asked);
        SiteStatus {
            in_flight: self.in_flight,
            connections: connections.min(self.concurrency().unwrap_or(u32::MAX)),
            max_connections,
            pace: self.pacer.measured(),
            pause: pause.filter(|&(until, _)| until > now),
            asked_until: asked.map(|pause| pause.until).max().filter(|&until| until > now),
        }
    }

    /// From when this governor can be dropped, and made anew from its memory, with no harm.
    /// `None` while it is in use.
    pub fn idle_from(&self) -> Option<Time> {
        let slot = self.spacer.next(self.shared_rate(SiteSettings::default()));
        (self.runs.is_empty() && self.in_flight == 0).then_some(slot)
    }
}
