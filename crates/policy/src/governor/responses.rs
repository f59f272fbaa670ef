//! What the governor makes of each response.

use std::time::Duration;

use super::diagnosis::Inference;
use super::pauses::retry_of_url;
use super::{Burst, Governor, RequestState, Requeue, SitePermit, Symptom, Verdict, Work};
use crate::Time;

const ANSWERS_PER_CONNECTION: u64 = 20;
/// After so many answers in a row at full speed, the site's limiter has gone.
const ANSWERS_TO_FORGET: u64 = 1000;
/// A wide burst is one event, and must not make a run give up by itself.
const REFUSALS_COUNTED_PER_BURST: u32 = 8;

impl Governor {
    /// Ends a request. If its URL must go back to its queue, says so.
    pub fn on_response(
        &mut self,
        permit: SitePermit,
        verdict: Verdict,
        now: Time,
    ) -> Option<Requeue> {
        self.free_connection(&permit);
        match verdict {
            Verdict::Inconclusive => None,
            Verdict::Answer { quota, firsthand } => {
                self.quota.on_response(quota, &permit, self.started, now);
                self.pause_if_quota_is_spent(&permit, now);
                self.on_answer(&permit, firsthand, now);
                None
            }
            Verdict::Suspect(symptom) => Some(self.on_suspect(&permit, symptom, now)),
            Verdict::Refusal { retry_after, quota } => {
                let asked = retry_after.filter(|asked| !asked.is_zero());
                self.quota.on_refusal();
                // Retry-After wins over a quota.
                if asked.is_none() {
                    self.quota.on_response(quota, &permit, self.started, now);
                    self.pause_if_quota_is_spent(&permit, now);
                }
                Some(self.on_refusal(&permit, asked, None, now))
            }
        }
    }

    /// Returns a permit whose request was never sent. If it was the latest, its slot is free again.
    pub fn give_back(&mut self, permit: SitePermit) {
        self.free_connection(&permit);
        if permit.start.number == self.started
            && let Some(run) = self.runs.get_mut(&permit.run)
        {
            self.spacer = permit.site_spacer_before;
            run.spacer = permit.run_spacer_before;
        }
    }

    fn free_connection(&mut self, permit: &SitePermit) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if let Some(run) = self.runs.get_mut(&permit.run) {
            run.in_flight = run.in_flight.saturating_sub(1);
        }
    }

    fn on_answer(&mut self, permit: &SitePermit, firsthand: bool, now: Time) {
        let request = &permit.request;
        let inference = self.diagnosis.on_answer(permit, firsthand, now);
        // The URL is not at fault, so its earlier result tells of the site.
        let cleared_refusal = match inference {
            Some(Inference::Limit(_) | Inference::CameBack { .. }) => Some(permit.start.number),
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
        // A paced site is not congested by us.
        if self.pacer.rate().is_none() {
            self.congestion.on_answer(permit, self.started, now);
        }
        self.count_answer(permit, now);
        if firsthand {
            for run in self.runs.values_mut() {
                run.found_site_down = false;
            }
        }
        if let Some(inference) = inference {
            self.on_inference(inference, permit, 0, now);
        } else if let Some(failure) = request.failure {
            self.on_recovery(failure, now);
        }
    }

    /// Any response that is no refusal reopens the site, and earns connections back.
    pub(super) fn count_answer(&mut self, permit: &SitePermit, now: Time) {
        if permit.bursts == self.bursts {
            self.unanswered_bursts = 0;
            self.memory_changed |= self.memory.end_rests(now);
        }
        self.answers_in_a_row += 1;
        for run in self.runs.values_mut() {
            run.on_answer();
            if self.answers_in_a_row.is_multiple_of(ANSWERS_PER_CONNECTION) {
                run.add_connection(&self.settings);
            }
        }
    }

    /// `asked` is the Retry-After. `symptom` is set if the site did not say that it was refusing.
    pub(super) fn on_refusal(
        &mut self,
        permit: &SitePermit,
        asked: Option<Duration>,
        symptom: Option<Symptom>,
        now: Time,
    ) -> Requeue {
        if permit.bursts == self.bursts {
            self.bursts += 1;
            self.unanswered_bursts = self.unanswered_bursts.saturating_add(1);
            self.burst = Burst { is_silent: symptom.is_some(), ..Burst::default() };
        }
        self.answers_in_a_row = 0;
        self.burst.refusals += 1;
        self.total_refusals += 1;
        self.pause_after_refusal(permit, asked, now);
        self.pacer.on_refusal(permit, asked);
        self.diagnosis.on_refusal(permit, now);

        if permit.request.refusals == 0 && !self.burst.has_halved_connections {
            self.burst.has_halved_connections = true;
            for run in self.runs.values_mut() {
                run.halve_connections(&self.settings);
            }
        }
        let counts = self.burst.refusals <= REFUSALS_COUNTED_PER_BURST;
        let url_lost = permit.request.refusals + 1 >= permit.limits.attempts;
        let gives_up =
            self.runs.get_mut(&permit.run).is_some_and(|run| run.on_refusal(counts, url_lost));
        if gives_up {
            match symptom {
                Some(symptom) if !symptom.is_response() => self.on_ban(symptom, now),
                _ if permit.limits.work == Work::Feeds => self.memory.begin_rest(now),
                _ => {}
            }
        }
        let request = RequestState {
            refusals: permit.request.refusals + 1,
            last_refusal: Some(permit.start.number),
            ..permit.request.clone()
        };
        Requeue { retry: retry_of_url(permit, asked, now), request }
    }
}
