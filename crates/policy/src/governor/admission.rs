//! Who may start a request, and when.

use std::sync::Arc;
use std::time::Duration;

use super::request::{Isolation, Start};
use super::run::RunState;
use super::{
    Governor, PermitWait, RequestState, RunId, SitePermit, SiteSettings, WaitReason, Work,
};
use crate::{Rate, Time};

/// How long a run's turn is kept for it before the others go ahead.
const TURN_KEPT: Duration = Duration::from_millis(250);

impl Governor {
    /// Asks for permission to start a request now.
    ///
    /// A run that is told to wait stands in line until it gets a permit or calls
    /// [`Self::withdraw`]. Whoever waits should ask again after any other call that changes the
    /// governor, a granted permit included.
    pub fn poll_permit(
        &mut self,
        id: RunId,
        request: &RequestState,
        now: Time,
    ) -> Result<SitePermit, PermitWait> {
        const GAVE_UP: PermitWait = PermitWait { until: None, reason: WaitReason::GaveUp };
        let run = self.runs.get(&id).filter(|run| run.gave_up.is_none()).ok_or(GAVE_UP)?;
        let shared_rate = self.shared_rate(run.limits.own);
        let isolation = self.isolation(request, now);
        let is_solo_retry = isolation == Isolation::SoloRetry;
        let wait = self
            .wait_needed(run, &request.host, is_solo_retry, now)
            .or_else(|| self.yield_turn(id, now));

        let run = self.runs.get_mut(&id).ok_or(GAVE_UP)?;
        if let Some(wait) = wait {
            run.wait(request.host.clone(), is_solo_retry, wait.reason);
            return Err(wait);
        }
        self.started += 1;
        self.in_flight += 1;
        let permit = SitePermit {
            run: id,
            limits: Arc::clone(&run.limits),
            request: request.clone(),
            start: Start { at: now, number: self.started, concurrency: self.in_flight, isolation },
            bursts: self.bursts,
            tests_pace: std::mem::take(&mut run.was_held_back)
                || self.pacer.concurrency().is_some(),
            site_spacer_before: self.spacer,
            run_spacer_before: run.spacer,
        };
        self.last_start = Some(now);
        self.in_solo_retry = is_solo_retry;
        self.spacer.on_start(shared_rate, now);
        self.opening.on_start();
        self.diagnosis.on_start(request.reputation);
        run.in_flight += 1;
        run.waiting = None;
        run.spacer.on_start(&run.limits, now);
        run.last_turn = self.started;
        Ok(permit)
    }

    /// Whether the site has refused a request since the permit was given, to this process or to
    /// another. If the permit's own request is still unsent, it must stay so.
    pub fn is_revoked(&self, permit: &SitePermit, now: Time) -> bool {
        let (pause_end, _) = self.memory.pause_end(Some(&permit.request.host), &permit.limits);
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

    /// A URL that keeps failing in the limiter's way may be broken instead. A solo retry will show.
    fn isolation(&self, request: &RequestState, now: Time) -> Isolation {
        if self.goes_alone() {
            Isolation::AfterPause
        } else if request.refusals >= 2
            && request.failure.is_some_and(|failure| self.refuses_with(failure.symptom, now))
        {
            Isolation::SoloRetry
        } else {
            Isolation::None
        }
    }

    /// What keeps a run from starting a request, other runs' turns aside.
    fn wait_needed(
        &self,
        run: &RunState,
        host: &str,
        is_solo_retry: bool,
        now: Time,
    ) -> Option<PermitWait> {
        let (end, reason) = self.memory.pause_or_rest_end(Some(host), &run.limits);
        if end > now {
            return Some(PermitWait { until: Some(end), reason });
        }
        let slot =
            self.spacer.next(self.shared_rate(run.limits.own)).max(run.spacer.next(&run.limits));
        if slot > now {
            return Some(PermitWait { until: Some(slot), reason: WaitReason::Pace });
        }
        let busy = run.in_flight >= run.connections(&self.settings) || self.is_full();
        if busy || (is_solo_retry && self.in_flight > 0) {
            return Some(PermitWait { until: None, reason: WaitReason::Busy });
        }
        let gap_end = self.gap_end(run, is_solo_retry)?;
        (gap_end > now).then_some(PermitWait { until: Some(gap_end), reason: WaitReason::Turn })
    }

    /// The end of the gap that a solo retry or a gentle opening needs after the last request.
    fn gap_end(&self, run: &RunState, is_solo_retry: bool) -> Option<Time> {
        let last_start = self.last_start?;
        let silence_end = |run: &RunState| {
            let spacing = self.pacer.measured().map_or(Duration::ZERO, Rate::spacing);
            last_start + run.limits.second_try_wait().max(2 * spacing)
        };
        if is_solo_retry {
            return Some(silence_end(run));
        }
        let awaits_solo_retry = |other: &&RunState| {
            !std::ptr::eq(*other, run)
                && other.waiting.as_ref().is_some_and(|waiting| waiting.for_solo_retry)
        };
        if let Some(other) = self.runs.values().find(awaits_solo_retry) {
            return Some(silence_end(other) + TURN_KEPT);
        }
        let is_opening = run.limits.opens_gently && self.pacer.rate().is_none();
        (is_opening && self.in_flight > 0).then(|| self.opening.next(last_start))
    }

    /// How many requests the site was found to take at once.
    pub(super) fn concurrency(&self) -> Option<u32> {
        self.pacer.concurrency().into_iter().chain(self.congestion.connections()).min()
    }

    /// The slower of the pace and the site's maximum rate, which a run's own replaces.
    pub(super) fn shared_rate(&self, own: SiteSettings) -> Option<Rate> {
        let max_rate = if own.max_rate.is_none() { self.settings.max_rate } else { None };
        [self.pacer.rate(), max_rate].into_iter().flatten().max_by_key(|rate| rate.spacing())
    }

    fn is_full(&self) -> bool {
        ((self.goes_alone() || self.in_solo_retry) && self.in_flight > 0)
            || self.concurrency().is_some_and(|most| self.in_flight >= most)
            || u64::from(self.in_flight) >= self.quota.connections()
            || self.runs.values().all(|run| self.in_flight >= run.connections(&self.settings))
    }

    /// Holds a run back while one that stands before it could start.
    fn yield_turn(&mut self, id: RunId, now: Time) -> Option<PermitWait> {
        let feeds_wait = self.runs.iter().any(|(&other, run)| {
            run.limits.work == Work::Feeds && (other == id || run.waiting.is_some())
        });
        let turn_order = self.runs.get(&id)?.turn_order(feeds_wait);
        let could_start = |run: &RunState| {
            run.waiting.as_ref().is_some_and(|waiting| {
                waiting.turn_since.is_none_or(|turn_since| now < turn_since + TURN_KEPT)
                    && self.wait_needed(run, &waiting.host, waiting.for_solo_retry, now).is_none()
            })
        };
        let (&first, _) = self.runs.iter().find(|&(&other, run)| {
            (run.turn_order(feeds_wait), other) < (turn_order, id)
                && run.gave_up.is_none()
                && could_start(run)
        })?;
        let waiting = self.runs.get_mut(&first)?.waiting.as_mut()?;
        let turn_since = *waiting.turn_since.get_or_insert(now);
        Some(PermitWait { until: Some(turn_since + TURN_KEPT), reason: WaitReason::Turn })
    }
}
