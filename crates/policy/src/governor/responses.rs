//! What the governor makes of each response.

use std::time::Duration;

use super::diagnosis::Inference;
use super::pause_list::{Cause, Pause};
use super::{Governor, Permit, Quota, Request, Retry, Setback, Symptom, Verdict, Work};
use crate::Time;

const ANSWERS_PER_CONNECTION: u64 = 20;
/// After so many answers in a row at full speed, the site's limiter has gone.
const ANSWERS_TO_FORGET: u64 = 1000;
/// A wide burst is one event, and must not make a run give up by itself.
const REFUSALS_COUNTED_PER_BURST: u32 = 8;

/// The refusals of the requests that were in flight together.
#[derive(Debug, Default)]
pub(super) struct Burst {
    refusals: u32,
    halved: bool,
    /// Whether it came as a symptom, and did not say what it was.
    pub is_silent: bool,
}

impl Governor {
    /// Ends a request. If its URL must go back to its queue, says so.
    pub fn on_response(&mut self, permit: Permit, verdict: Verdict, now: Time) -> Option<Setback> {
        self.free_connection(&permit);
        match verdict {
            Verdict::Inconclusive => None,
            Verdict::Answer { quota, firsthand } => {
                self.read_quota(quota, &permit, now);
                self.on_answer(&permit, firsthand, now);
                None
            }
            Verdict::Suspect(symptom) => Some(self.on_suspect(&permit, symptom, now)),
            Verdict::Refusal { retry_after, quota } => {
                let asked = retry_after.filter(|asked| !asked.is_zero());
                self.quota.on_refusal();
                // Retry-After wins over a quota.
                if asked.is_none() {
                    self.read_quota(quota, &permit, now);
                }
                Some(self.on_refusal(&permit, asked, None, now))
            }
        }
    }

    /// Returns a permit whose request was never sent. If it was the latest, its slot is free again.
    pub fn give_back(&mut self, permit: Permit) {
        self.free_connection(&permit);
        if permit.number == self.started
            && let Some(run) = self.runs.get_mut(&permit.run)
        {
            (self.spacer, run.spacing) = permit.spacing_before;
        }
    }

    fn free_connection(&mut self, permit: &Permit) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if let Some(run) = self.runs.get_mut(&permit.run) {
            run.in_flight = run.in_flight.saturating_sub(1);
        }
    }

    fn read_quota(&mut self, quota: Option<Quota>, permit: &Permit, now: Time) {
        self.quota.on_response(quota, permit, self.started, now);
        if let Some(reset) = self.quota.spent_until(now) {
            self.add_pause(permit, reset.since(now), Cause::Quota, true, now);
        }
    }

    fn on_answer(&mut self, permit: &Permit, firsthand: bool, now: Time) {
        let request = &permit.request;
        let inference = self.diagnosis.on_answer(permit, firsthand, now);
        // The URL is not at fault, so its earlier result tells of the site.
        let cleared_refusal = match inference {
            Some(Inference::Limit(_) | Inference::CameBack { .. }) => Some(permit.number),
            _ => request.last_refusal,
        };
        // An answer to a request from before the burst says nothing of the site since.
        let current = permit.bursts == self.bursts;
        if let Some(gap) = self.pacer.on_answer(permit, current, cleared_refusal, now) {
            self.opening.restart(gap);
        }
        if self.answers_in_a_row == ANSWERS_TO_FORGET && !self.pacer.is_searching() {
            self.memory_changed |= self.memory.forget_symptoms(now);
        }
        self.memory_changed |= self.memory.note_pace(self.pacer.measured(), now);
        // A pace leaves the server room already.
        if self.pacer.rate().is_none() {
            self.congestion.on_answer(permit, self.started, now);
        }
        self.count_answer(permit, now);
        if firsthand {
            self.runs.values_mut().for_each(|run| run.found_site_down = false);
        }
        if let Some(inference) = inference {
            self.on_inference(inference, permit, 0, now);
        } else if let Some(failure) = request.failure {
            self.on_recovery(failure, now);
        }
    }

    /// Any response that is no refusal reopens the site, and earns connections back.
    pub(super) fn count_answer(&mut self, permit: &Permit, now: Time) {
        if permit.bursts == self.bursts {
            self.unanswered_bursts = 0;
            self.memory_changed |= self.memory.end_rests(now);
        }
        self.answers_in_a_row += 1;
        for run in self.runs.values_mut() {
            run.on_answer();
            if self.answers_in_a_row.is_multiple_of(ANSWERS_PER_CONNECTION) {
                run.widen(&self.settings);
            }
        }
    }

    /// `symptom` is what it came as, if it did not say what it was.
    pub(super) fn on_refusal(
        &mut self,
        permit: &Permit,
        asked: Option<Duration>,
        symptom: Option<Symptom>,
        now: Time,
    ) -> Setback {
        if permit.bursts == self.bursts {
            self.bursts += 1;
            self.unanswered_bursts = self.unanswered_bursts.saturating_add(1);
            self.burst = Burst { is_silent: symptom.is_some(), ..Burst::default() };
        }
        self.answers_in_a_row = 0;
        self.burst.refusals += 1;
        self.total_refusals += 1;
        self.add_pause(permit, asked.unwrap_or_default(), Cause::Refusal, true, now);
        let own_wait = permit.limits.own_wait(self.unanswered_bursts, asked);
        self.pause(permit, own_wait, Cause::Refusal, now);
        self.pacer.on_refusal(permit, asked);
        self.diagnosis.on_refusal(permit, now);

        if permit.request.refusals == 0 && !std::mem::replace(&mut self.burst.halved, true) {
            self.runs.values_mut().for_each(|run| run.halve(&self.settings));
        }
        let counts = self.burst.refusals <= REFUSALS_COUNTED_PER_BURST;
        let url_lost = permit.request.refusals + 1 >= permit.limits.attempts;
        let run = self.runs.get_mut(&permit.run);
        if run.is_some_and(|run| run.on_refusal(counts, url_lost)) {
            match symptom {
                Some(symptom) if !symptom.is_response() => self.on_ban(symptom, now),
                _ if permit.limits.work == Work::Feeds => self.memory.begin_rest(now),
                _ => {}
            }
        }
        let request = Request {
            refusals: permit.request.refusals + 1,
            last_refusal: Some(permit.number),
            ..permit.request.clone()
        };
        Setback { retry: retry(permit, asked, now), request }
    }

    /// PauseList the site for a time of our own choosing.
    pub(super) fn pause(&mut self, permit: &Permit, length: Duration, cause: Cause, now: Time) {
        self.add_pause(permit, length, cause, false, now);
    }

    fn add_pause(
        &mut self,
        permit: &Permit,
        length: Duration,
        cause: Cause,
        asked: bool,
        now: Time,
    ) {
        let until = now + length.min(permit.limits.longest_pause_caused());
        let (host, cap) = (permit.request.host.clone(), permit.limits.cap);
        self.memory.pauses.add(Pause { since: now, until, host, asked, cause, cap }, now);
        self.memory_changed = true;
    }
}

fn retry(permit: &Permit, asked: Option<Duration>, now: Time) -> Retry {
    let (limits, refusals) = (&permit.limits, permit.request.refusals + 1);
    let wait = limits.own_wait(refusals, asked).max(asked.unwrap_or_default()).min(limits.cap);
    if refusals >= limits.attempts || wait > limits.patience {
        Retry::Never
    } else {
        Retry::At(now + wait)
    }
}
