//! What the governor does about suspect results, and what becomes of the URLs that gave them.

use std::time::Duration;

use super::diagnosis::{Inference, Wanted};
use super::request::{Isolation, UrlFailure};
use super::{
    GiveUp, Governor, RequestState, Requeue, Retry, RunId, RunLimits, SitePermit, Symptom, Work,
};
use crate::Time;

/// A failure is final once so many more results have raised no suspicion.
const RESULTS_TO_SETTLE: u64 = 20;
/// Behind a limiter, a URL is blamed after it has failed so many solo retries.
const SOLO_RETRIES: u32 = 2;
const FEWEST_FAILURES_OF_BAN: u32 = 3;
/// So many gateway errors that passed on a second try came from load.
const OVERLOADS: u32 = 3;

/// What to do with a URL whose result is suspect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Judgment {
    Final,
    Retry(Time),
    /// It was a refusal after all.
    Refused,
    Undecided,
    /// Only a control can tell.
    NeedsControl,
}

impl Governor {
    /// Whether this site is known to refuse in that way.
    pub fn refuses_with(&self, symptom: Symptom, now: Time) -> bool {
        self.memory.refuses_with(now).contains(&symptom)
    }

    /// Whether a connection that closes on a request may be the site's way to refuse it.
    pub fn expects_resets(&self, now: Time) -> bool {
        self.refuses_with(Symptom::Reset, now) || self.diagnosis.suspects_lately(Symptom::Reset)
    }

    /// Takes `results` answers, which turned out to be this symptom of a limit, as refusals.
    pub fn learn_limit(&mut self, run: RunId, symptom: Symptom, results: u64, now: Time) {
        if let Some(run) = self.runs.get_mut(&run) {
            *run.suspects.entry(symptom).or_default() += results;
        }
        self.on_limit(symptom, now);
    }

    pub(super) fn on_suspect(
        &mut self,
        permit: &SitePermit,
        symptom: Symptom,
        now: Time,
    ) -> Requeue {
        let failure = self.diagnosis.failure(permit, symptom, now);
        if !self.refuses_with(symptom, now) {
            self.on_unexplained(permit, failure, now);
        } else if permit.start.isolation == Isolation::SoloRetry {
            self.diagnosis.request_control();
        } else {
            if symptom.is_overload() {
                self.congestion.on_overload(permit.start.concurrency, now);
            }
            let mut requeue = self.on_refusal(permit, None, Some(symptom), now);
            requeue.request.failure = Some(failure);
            return requeue;
        }
        let request = RequestState { failure: Some(failure), ..permit.request.clone() };
        Requeue { retry: Retry::Undecided, request }
    }

    fn on_unexplained(&mut self, permit: &SitePermit, failure: UrlFailure, now: Time) {
        let Some(run) = self.runs.get_mut(&permit.run) else { return };
        *run.suspects.entry(failure.symptom).or_default() += 1;
        if run.found_site_down {
            return;
        }
        match self.diagnosis.on_failure(permit, failure, self.started) {
            Some(inference) => self.on_inference(inference, permit, failure.count, now),
            None if self.diagnosis.is_testing() => {
                if permit.bursts == self.bursts {
                    self.outage_failures += 1;
                    self.pacer.on_still_closed(failure.start.at);
                } else {
                    self.pacer.on_suspect(failure.start);
                }
            }
            None if failure.symptom.is_response() => self.count_answer(permit, now),
            None => {}
        }
    }

    /// `failures` is how often the URL that brought the inference has failed.
    pub(super) fn on_inference(
        &mut self,
        inference: Inference,
        permit: &SitePermit,
        failures: u32,
        now: Time,
    ) {
        match inference {
            Inference::Suspicion(suspects) => {
                self.bursts += 1;
                self.outage_failures = suspects.len() as u32;
                self.outage_lost_urls = 0;
                for suspect in &suspects {
                    self.pacer.on_suspect(suspect.start);
                }
                self.pause_for_test(permit, 0, now);
            }
            Inference::Down { symptom, times } => {
                self.on_down(permit, symptom, times, failures, now)
            }
            Inference::CameBack { symptom, after } => self.last_outage = Some((symptom, after)),
            Inference::Limit(symptom) => {
                if let Some(failure) = permit.request.failure
                    && symptom.is_overload()
                {
                    self.congestion.on_overload(failure.start.concurrency, now);
                }
                self.on_limit(symptom, now);
            }
            Inference::UrlsAtFault => {}
        }
    }

    pub(super) fn on_recovery(&mut self, failure: UrlFailure, now: Time) {
        if failure.symptom.is_overload()
            && failure.start.concurrency > 2
            && self.diagnosis.recoveries(failure.symptom) >= OVERLOADS
        {
            self.congestion.on_overload(failure.start.concurrency, now);
        }
    }

    fn on_limit(&mut self, symptom: Symptom, now: Time) {
        self.memory.note_symptom(symptom, now);
        self.memory_changed = true;
        self.last_outage.take_if(|(outage, _)| *outage == symptom);
        self.answers_in_a_row = 0;
        self.opening.restart(Duration::ZERO);
        for run in self.runs.values_mut() {
            let earlier = run.suspects.remove(&symptom).unwrap_or(0);
            run.total_refusals += earlier;
            self.total_refusals += earlier;
            run.halve_connections(&self.settings);
        }
    }

    fn on_down(
        &mut self,
        permit: &SitePermit,
        symptom: Symptom,
        times: u32,
        failures: u32,
        now: Time,
    ) {
        let limits = &permit.limits;
        self.pacer.on_still_closed(permit.start.at);
        self.outage_failures += 1;
        self.outage_lost_urls += u32::from(failures >= limits.attempts);
        let has_lasted = times >= limits.attempts.saturating_sub(1).max(FEWEST_FAILURES_OF_BAN);
        if has_lasted && self.diagnosis.follows_refusal() && symptom.can_be_ban() {
            self.on_ban(symptom, now);
        } else if self.outage_failures >= limits.failures_to_stop
            || self.outage_lost_urls >= super::run::LOST_URLS_TO_GIVE_UP
        {
            self.diagnosis.end_test();
            for run in self.runs.values_mut() {
                run.on_site_down(symptom);
            }
        } else {
            self.pause_for_test(permit, times, now);
        }
    }

    pub(super) fn on_ban(&mut self, symptom: Symptom, now: Time) {
        self.diagnosis.end_test();
        self.memory.note_ban(self.pacer.on_ban(now), now);
        self.memory.begin_rest(now);
        self.memory_changed = true;
        for run in self.runs.values_mut() {
            run.gave_up = Some(GiveUp::Banned(symptom));
        }
    }

    /// The request that would tell most about the site.
    pub(super) fn wanted(&self, has_control: bool) -> Wanted {
        let wanted = match self.diagnosis.wanted() {
            Wanted::Any if self.unanswered_bursts < 2 => Wanted::Any,
            // Only a control tells a limiter from a long row of broken URLs that look like it.
            Wanted::Any if self.burst.is_silent && self.unanswered_bursts.is_multiple_of(2) => {
                Wanted::Control
            }
            Wanted::Any => Wanted::Drawn,
            wanted => wanted,
        };
        match wanted {
            Wanted::Control if has_control => Wanted::Control,
            Wanted::Control if self.goes_alone() => Wanted::Drawn,
            Wanted::Control => Wanted::Any,
            wanted => wanted,
        }
    }

    /// `is_idle` says that the URL's queue has nothing else to send.
    pub(super) fn judge(
        &self,
        id: RunId,
        failure: &UrlFailure,
        is_idle: bool,
        now: Time,
    ) -> Judgment {
        let Some(run) = self.runs.get(&id) else { return Judgment::Undecided };
        let diagnosis = &self.diagnosis;
        if run.found_site_down {
            return Judgment::Final;
        }
        if diagnosis.is_testing() {
            return Judgment::Undecided;
        }
        if failure.site_faults != diagnosis.site_faults {
            return Judgment::Retry(now);
        }
        let is_quiet = is_idle && self.in_flight == 0;
        if failure.start.isolation == Isolation::SoloRetry {
            return self.judge_solo_retry(failure, is_quiet, now);
        }
        let is_doubted = run.limits.work == Work::Crawl || diagnosis.answered_lately(now);
        if failure.count == 1 && is_doubted {
            return Judgment::Retry(failure.ended + run.limits.second_try_wait());
        }
        if !is_quiet && diagnosis.results < failure.position + RESULTS_TO_SETTLE {
            return Judgment::Undecided;
        }
        // A limiter's failure could hide among those of broken URLs, so an answer must follow it.
        let evidence_after = if is_quiet && !diagnosis.blames_urls_for(failure.symptom) {
            failure.first_number
        } else {
            failure.start.number
        };
        if !is_doubted || diagnosis.last_firsthand_answer > evidence_after {
            Judgment::Final
        } else if diagnosis.last_answer > evidence_after {
            self.judge_behind_cache(failure, &run.limits)
        } else if is_quiet {
            Judgment::NeedsControl
        } else {
            Judgment::Undecided
        }
    }

    /// A cache goes on answering while the server behind it is down, so only time can tell.
    fn judge_behind_cache(&self, failure: &UrlFailure, limits: &RunLimits) -> Judgment {
        let may_be_outage =
            failure.symptom.is_missing_origin() && !self.diagnosis.blames_urls_for(failure.symptom);
        if may_be_outage && failure.count + 1 < limits.attempts {
            Judgment::Retry(failure.ended + limits.backoff(failure.count))
        } else {
            Judgment::Final
        }
    }

    fn judge_solo_retry(&self, failure: &UrlFailure, is_quiet: bool, now: Time) -> Judgment {
        if self.diagnosis.last_refusal > failure.start.number {
            Judgment::Refused
        } else if self.diagnosis.last_answer < failure.start.number {
            if is_quiet { Judgment::NeedsControl } else { Judgment::Undecided }
        } else if failure.solo_retries >= SOLO_RETRIES {
            Judgment::Final
        } else {
            Judgment::Retry(now)
        }
    }

    /// Keeps a failure that is final from being counted as a refusal later.
    pub(super) fn on_final_failure(&mut self, id: RunId, failure: &UrlFailure) {
        if let Some(run) = self.runs.get_mut(&id)
            && let Some(suspects) = run.suspects.get_mut(&failure.symptom)
        {
            *suspects = suspects.saturating_sub(failure.count.into());
        }
    }
}
