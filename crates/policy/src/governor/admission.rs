//! Who may start a request, and when.

use std::sync::Arc;
use std::time::Duration;

use super::permit::Isolation;
use super::run::Run;
use super::{Governor, Permit, Reason, Request, RunId, Settings, Wait};
use crate::{Rate, Time};

/// How long a run's turn is kept for it before the others go ahead.
const TURN_KEPT: Duration = Duration::from_millis(250);

impl Governor {
    /// Asks leave to start a request now.
    ///
    /// A run that is told to wait stands in line until it gets a permit or calls
    /// [`Self::withdraw`]. Whoever waits should ask again after any other call that changes the
    /// governor, a granted permit included.
    pub fn poll_permit(&mut self, id: RunId, request: &Request, now: Time) -> Result<Permit, Wait> {
        const GAVE_UP: Wait = Wait { until: None, reason: Reason::GaveUp };
        let run = self.runs.get(&id).filter(|run| run.gave_up.is_none()).ok_or(GAVE_UP)?;
        let (place, shared_rate) = (run.place(), self.shared_rate(run.limits.own));
        let isolation = self.isolation(request, now);
        let is_fair_trial = isolation == Isolation::FairTrial;
        let wait = self
            .obstacle(run, &request.host, is_fair_trial, now)
            .or_else(|| self.yield_turn(id, place, now));

        let run = self.runs.get_mut(&id).ok_or(GAVE_UP)?;
        if let Some(wait) = wait {
            run.wait(request.host.clone(), is_fair_trial, wait.reason);
            return Err(wait);
        }
        let pressing = std::mem::take(&mut run.pressing) || self.pacer.width().is_some();
        let spacing_before = (self.beat, run.spacing);
        self.started += 1;
        self.last_start = Some(now);
        self.in_flight += 1;
        self.in_fair_trial = is_fair_trial;
        self.beat.strike(shared_rate, now);
        self.opening.on_start();
        self.diagnosis.on_start(request.reputation);
        run.in_flight += 1;
        run.waiting = None;
        run.spacing.strike(&run.limits, now);
        run.last_turn = self.started;
        Ok(Permit {
            run: id,
            limits: Arc::clone(&run.limits),
            request: request.clone(),
            started: now,
            bursts: self.bursts,
            number: self.started,
            width: self.in_flight,
            isolation,
            pressing,
            spacing_before,
        })
    }

    /// Whether the site has refused a request since the permit was given, to this process or to
    /// another. If the permit's own request is still unsent, it must stay so.
    pub fn is_revoked(&self, permit: &Permit, now: Time) -> bool {
        let (pause_end, _) = self.memory.pauses.end(&permit.request.host, &permit.limits);
        permit.bursts != self.bursts || pause_end > now
    }

    /// Takes a run out of the line, when it no longer has a request to make.
    pub fn withdraw(&mut self, id: RunId) {
        if let Some(run) = self.runs.get_mut(&id) {
            run.waiting = None;
        }
    }

    pub(super) fn goes_alone(&self) -> bool {
        self.unanswered_bursts > 0 || self.diagnosis.is_testing()
    }

    fn isolation(&self, request: &Request, now: Time) -> Isolation {
        if self.goes_alone() {
            Isolation::Alone
        } else if self.deserves_fair_trial(request, now) {
            Isolation::FairTrial
        } else {
            Isolation::None
        }
    }

    /// What keeps a run from starting a request, other runs' turns aside.
    fn obstacle(&self, run: &Run, host: &str, is_fair_trial: bool, now: Time) -> Option<Wait> {
        if let Some((end, reason)) = self.standstill(Some(host), &run.limits)
            && end > now
        {
            return Some(Wait { until: Some(end), reason });
        }
        let slot =
            self.beat.next(self.shared_rate(run.limits.own)).max(run.spacing.next(&run.limits));
        if slot > now {
            return Some(Wait { until: Some(slot), reason: Reason::Pace });
        }
        let busy = run.in_flight >= run.connections(&self.settings) || self.is_full();
        if busy || (is_fair_trial && self.in_flight > 0) {
            return Some(Wait { until: None, reason: Reason::Busy });
        }
        let gap_end = self.gap_end(run, is_fair_trial)?;
        (gap_end > now).then_some(Wait { until: Some(gap_end), reason: Reason::Turn })
    }

    /// The end of the gap that a fair trial or a gentle opening needs after the last request.
    fn gap_end(&self, run: &Run, is_fair_trial: bool) -> Option<Time> {
        let last_start = self.last_start?;
        let silence_end = |run: &Run| {
            let spacing = self.pacer.measured().map_or(Duration::ZERO, Rate::spacing);
            last_start + run.limits.second_try_wait().max(2 * spacing)
        };
        if is_fair_trial {
            return Some(silence_end(run));
        }
        let awaits_trial = |other: &&Run| {
            !std::ptr::eq(*other, run)
                && other.waiting.as_ref().is_some_and(|waiting| waiting.for_fair_trial)
        };
        if let Some(other) = self.runs.values().find(awaits_trial) {
            return Some(silence_end(other) + TURN_KEPT);
        }
        let is_opening = run.limits.opens_gently && self.pacer.rate().is_none();
        (is_opening && self.in_flight > 0).then(|| self.opening.next(last_start))
    }

    /// How many requests the site was found to take at once.
    pub(super) fn width(&self) -> Option<u32> {
        self.pacer.width().into_iter().chain(self.congestion.connections()).min()
    }

    /// The slower of the pace and the site's maximum rate, which a run's own replaces.
    pub(super) fn shared_rate(&self, own: Settings) -> Option<Rate> {
        let max_rate = self.settings.max_rate.filter(|_| own.max_rate.is_none());
        [self.pacer.rate(), max_rate].into_iter().flatten().max_by_key(|rate| rate.spacing())
    }

    fn is_full(&self) -> bool {
        ((self.goes_alone() || self.in_fair_trial) && self.in_flight > 0)
            || self.width().is_some_and(|width| self.in_flight >= width)
            || u64::from(self.in_flight) >= self.allowance.connections()
            || self.runs.values().all(|run| self.in_flight >= run.connections(&self.settings))
    }

    /// Holds a run back while one that stands before it could start.
    fn yield_turn(&mut self, id: RunId, place: (bool, u64), now: Time) -> Option<Wait> {
        let could_start = |run: &Run| {
            run.waiting.as_ref().is_some_and(|waiting| {
                waiting.called.is_none_or(|called| now < called + TURN_KEPT)
                    && self.obstacle(run, &waiting.host, waiting.for_fair_trial, now).is_none()
            })
        };
        let (&first, _) = (self.runs.iter()).find(|&(&other, run)| {
            (run.place(), other) < (place, id) && run.gave_up.is_none() && could_start(run)
        })?;
        let called = *self.runs.get_mut(&first)?.waiting.as_mut()?.called.get_or_insert(now);
        Some(Wait { until: Some(called + TURN_KEPT), reason: Reason::Turn })
    }
}
