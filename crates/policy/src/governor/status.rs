use super::{Governor, Reason, RunId, Settings, Work};
use crate::{Rate, Time};

/// How a site stands, for progress lines and advice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Status {
    pub in_flight: u32,
    /// The connections allowed now, and the setting. Both are zero while no run is under way.
    pub connections: u32,
    pub max_connections: u32,
    /// The rate to which requests are kept, once the site's limit has shown itself.
    pub pace: Option<Rate>,
    /// Until when no request starts, and why.
    pub pause: Option<(Time, Reason)>,
    /// The time that the server asked for, which may lie beyond the cap.
    pub asked_until: Option<Time>,
}

impl Governor {
    /// The site as one run sees it, or with `None` as a whole.
    pub fn status(&self, run: Option<RunId>, now: Time) -> Status {
        let runs = || self.runs.iter().filter(|&(&id, _)| run.is_none_or(|run| run == id));
        let runs = || runs().map(|(_, run)| run);
        let pause = match runs().next().filter(|_| run.is_some()) {
            Some(run) => self.standstill(None, &run.limits),
            None => self.memory.paused_until(now).map(|until| (until, Reason::Refused)),
        };
        let connections = runs().map(|run| run.connections(&self.settings)).max().unwrap_or(0);
        Status {
            in_flight: self.in_flight,
            connections: connections.min(self.pacer.width().unwrap_or(u32::MAX)),
            max_connections: runs()
                .map(|run| run.max_connections(&self.settings))
                .max()
                .unwrap_or(0),
            pace: self.pacer.measured(),
            pause: pause.filter(|&(until, _)| until > now),
            asked_until: self.memory.pauses.asked_until().filter(|&until| until > now),
        }
    }

    /// From when this governor can be dropped, and made anew from its memory, with no harm.
    /// `None` while it is in use.
    pub fn idle_from(&self) -> Option<Time> {
        let quota = self.allowance.spent_until(super::Limits::FEEDS.cap).unwrap_or(Time::MIN);
        let slot = self.beat.next(self.shared_rate(Settings::default()));
        (self.runs.is_empty() && self.in_flight == 0).then(|| slot.max(quota))
    }

    /// The latest of the pauses, rests and spent quotas that hold a run, past or not.
    pub(super) fn standstill(
        &self,
        host: Option<&str>,
        limits: &super::Limits,
    ) -> Option<(Time, Reason)> {
        let pauses = &self.memory.pauses;
        let pause = host.map_or_else(
            || (pauses.site_end(limits), Reason::Refused),
            |host| pauses.end(host, limits),
        );
        let quota = self.allowance.spent_until(limits.cap).map(|end| (end, Reason::Quota));
        let rest = self.memory.rest_end().filter(|_| limits.work == Work::Feeds);
        let rest = rest.map(|end| (end, Reason::Resting));
        [quota, Some(pause), rest].into_iter().flatten().max_by_key(|&(end, _)| end)
    }
}
