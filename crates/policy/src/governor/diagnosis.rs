//! Tells a limiter that does not say so from an outage, and both from URLs that are broken.
//!
//! Suspect results are watched until a few come close together. Then lone requests make a test: a
//! URL that failed and a control, one that worked, take turns.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use super::request::{Isolation, UrlFailure};
use super::{Reputation, RunLimits, SitePermit, Symptom, Work};
use crate::{MINUTE, Time};

/// So many different URLs that fail among so many results begin a test.
const SUSPECTS_FOR_TEST: usize = 3;
const RESULTS_WATCHED: u64 = 10;
/// The control must work after each of so many failed URLs. Once could be a limiter's luck.
const ROUNDS: u32 = 2;
/// A limiter that refuses only now and then shows in URLs that work on their second try.
const RECOVERIES: u32 = 2;
/// After an outage, the same symptom within so many results is no coincidence.
const OUTAGE_WATCHED_FOR: u64 = 1000;
/// While URLs are blamed, a control follows so many failures in a row, and then ever more rarely.
const FIRST_SPOT_CHECK: u32 = 4;
const RAREST_SPOT_CHECK: u32 = 16;
const ANSWERS_TO_RESET_SPOT_CHECKS: u32 = 20;
/// An answer or a refusal this long ago still tells what the site is like.
pub const RECENT: Duration = MINUTE.saturating_mul(5);

/// What a result has shown.
#[derive(Debug, PartialEq)]
pub(super) enum Inference {
    /// These failures call for a pause and a test.
    Suspicion(Vec<UrlFailure>),
    /// The control has failed too, for the `times`th time.
    Down { symptom: Symptom, times: u32 },
    /// An outage has ended.
    CameBack { symptom: Symptom, after: Duration },
    /// Our speed causes this symptom.
    Limit(Symptom),
    /// The controls worked, so the URLs that failed are broken.
    UrlsAtFault,
}

/// The request that would tell most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Any,
    /// A URL that has failed since the request with this number.
    Failed(u64),
    Control,
    /// A URL from elsewhere in the queue.
    Drawn,
}

#[derive(Debug, Default)]
pub(super) struct Diagnosis {
    pub results: u64,
    /// The failures among the last results that count toward a test.
    recent: VecDeque<UrlFailure>,
    test: Option<FaultTest>,
    /// How often the site was found at fault. Failures from before are held against no URL.
    pub site_faults: u32,
    /// Symptoms for which a test has blamed the URLs.
    url_faults: BTreeSet<Symptom>,
    spot_checks: SpotChecks,
    recoveries: BTreeMap<Symptom, u32>,
    /// The symptom of the last outage, and the result up to which it would be a limit's.
    watched_outage: Option<(Symptom, u64)>,
    /// The numbers of the latest request that was answered, and of the latest that was refused.
    pub last_answer: u64,
    pub last_refusal: u64,
    /// The same for an answer that the server itself gave us.
    pub last_firsthand_answer: u64,
    pub answered_at: Option<Time>,
    refused_at: Option<Time>,
}

#[derive(Debug)]
struct FaultTest {
    symptom: Symptom,
    began: Time,
    /// The first request that raised the suspicion, and the last before the test.
    first_number: u64,
    last_number: u64,
    awaits_control: bool,
    /// Controls that worked since one last failed, and all that failed.
    passed: u32,
    failed: u32,
    /// Whether a URL that had worked has failed, so that the fault cannot be the URLs' alone.
    has_lost_control: bool,
    /// Whether a URL has failed for the first time during the test.
    has_spread: bool,
    answers_in_a_row: u64,
}

#[derive(Debug, Default)]
struct SpotChecks {
    failures_in_a_row: u32,
    answers_in_a_row: u32,
    made: u32,
    is_due: bool,
}

impl Diagnosis {
    pub fn is_testing(&self) -> bool {
        self.test.is_some()
    }

    pub fn is_down(&self) -> bool {
        self.test.as_ref().is_some_and(|test| test.failed > 0)
    }

    pub fn end_test(&mut self) {
        self.test = None;
        self.recent.clear();
    }

    pub fn answered_lately(&self, now: Time) -> bool {
        self.answered_at.is_some_and(|at| now.since(at) < RECENT)
    }

    /// Whether the failures that are being tested began soon after a refusal.
    pub fn follows_refusal(&self) -> bool {
        let Some(test) = &self.test else { return false };
        self.refused_at.is_some_and(|refused| test.began.since(refused) < MINUTE)
    }

    pub fn blames_urls_for(&self, symptom: Symptom) -> bool {
        self.url_faults.contains(&symptom)
    }

    pub fn suspects_lately(&self, symptom: Symptom) -> bool {
        let is_recent = |failure: &UrlFailure| failure.position + RESULTS_WATCHED > self.results;
        self.test.as_ref().is_some_and(|test| test.symptom == symptom)
            || self.recent.iter().any(|failure| failure.symptom == symptom && is_recent(failure))
    }

    pub fn recoveries(&self, symptom: Symptom) -> u32 {
        self.recoveries.get(&symptom).copied().unwrap_or(0)
    }

    pub fn wanted(&self) -> Wanted {
        match &self.test {
            None if self.spot_checks.is_due => Wanted::Control,
            None => Wanted::Any,
            Some(test) if !test.awaits_control => Wanted::Failed(test.first_number),
            // The control may have broken meanwhile, so other URLs get their turn.
            Some(test) if test.failed % 2 == 1 => Wanted::Drawn,
            Some(_) => Wanted::Control,
        }
    }

    /// Makes the next request a control.
    pub fn request_control(&mut self) {
        self.spot_checks.is_due = true;
    }

    pub fn on_start(&mut self, reputation: Reputation) {
        if reputation == Reputation::Control {
            self.spot_checks.is_due = false;
        }
    }

    pub fn on_refusal(&mut self, permit: &SitePermit, now: Time) {
        self.results += 1;
        self.last_refusal = self.last_refusal.max(permit.start.number);
        self.refused_at = Some(now);
    }

    /// The URL's record, with this request's failure added.
    pub fn failure(&self, permit: &SitePermit, symptom: Symptom, now: Time) -> UrlFailure {
        let earlier = permit.request.failure.filter(|known| known.site_faults == self.site_faults);
        let was_solo_retry = permit.start.isolation == Isolation::SoloRetry;
        UrlFailure {
            symptom,
            start: permit.start,
            ended: now,
            position: self.results,
            first_number: earlier.map_or(permit.start.number, |known| known.first_number),
            count: earlier.map_or(0, |known| known.count) + 1,
            solo_retries: earlier.map_or(0, |known| known.solo_retries) + u32::from(was_solo_retry),
            site_faults: self.site_faults,
        }
    }

    /// `started` is how many requests the site has been sent so far.
    pub fn on_failure(
        &mut self,
        permit: &SitePermit,
        failure: UrlFailure,
        started: u64,
    ) -> Option<Inference> {
        self.results += 1;
        if self.test.is_some() {
            return self.on_failure_in_test(permit, failure);
        }
        let suspects = self.suspects(permit, failure)?;
        self.url_faults.remove(&failure.symptom);
        self.recoveries.clear();
        self.spot_checks.is_due = false;
        let of_control = permit.request.reputation == Reputation::Control;
        let first_number = suspects.iter().map(|suspect| suspect.start.number).min().unwrap_or(0);
        self.test = Some(FaultTest {
            symptom: failure.symptom,
            began: failure.ended,
            // A control is not queued, so any URL that has failed must do.
            first_number: if of_control { 0 } else { first_number },
            last_number: started,
            awaits_control: false,
            passed: 0,
            failed: 0,
            has_lost_control: of_control,
            has_spread: false,
            answers_in_a_row: 0,
        });
        Some(Inference::Suspicion(suspects))
    }

    /// The failures that call for a test, if this one completes them.
    fn suspects(&mut self, permit: &SitePermit, failure: UrlFailure) -> Option<Vec<UrlFailure>> {
        let UrlFailure { symptom, ended, .. } = failure;
        let reputation = permit.request.reputation;
        let contradicts_others = failure.count > 1 && self.recoveries(symptom) >= RECOVERIES;
        if reputation == Reputation::Control || contradicts_others {
            return Some(vec![failure]);
        }
        if self.url_faults.contains(&symptom) {
            self.spot_checks.on_failure();
            return None;
        }
        if self.repeats_outage(symptom) {
            return Some(vec![failure]);
        }
        // Waiting for a host that is gone for good would hold up a poll each time.
        let looks_gone = reputation == Reputation::Failing
            || matches!(symptom, Symptom::IdenticalPage(_))
            || (symptom == Symptom::Unreachable && permit.limits.work != Work::Crawl);
        if failure.count > 1 || (looks_gone && !self.answered_lately(ended)) {
            return None;
        }
        self.recent.retain(|earlier| earlier.position + RESULTS_WATCHED > failure.position);
        self.recent.push_back(failure);
        if self.recent.len() < SUSPECTS_FOR_TEST {
            return None;
        }
        Some(self.recent.drain(..).collect())
    }

    fn repeats_outage(&self, symptom: Symptom) -> bool {
        self.watched_outage.is_some_and(|(last, until)| last == symptom && self.results < until)
    }

    fn on_failure_in_test(
        &mut self,
        permit: &SitePermit,
        failure: UrlFailure,
    ) -> Option<Inference> {
        let test = self.test.as_mut().filter(|test| permit.start.number > test.last_number)?;
        test.answers_in_a_row = 0;
        test.has_spread |= failure.count == 1;
        if !test.awaits_control {
            test.awaits_control = true;
            return None;
        }
        test.has_lost_control |= permit.request.reputation == Reputation::Control;
        test.passed = 0;
        test.failed += 1;
        Some(Inference::Down { symptom: failure.symptom, times: test.failed })
    }

    pub fn on_answer(
        &mut self,
        permit: &SitePermit,
        firsthand: bool,
        now: Time,
    ) -> Option<Inference> {
        self.results += 1;
        self.last_answer = self.last_answer.max(permit.start.number);
        if firsthand {
            self.last_firsthand_answer = self.last_firsthand_answer.max(permit.start.number);
            self.answered_at = Some(now);
        }
        if self.test.is_some() {
            return self.on_answer_in_test(permit, firsthand, now);
        }
        if permit.request.reputation != Reputation::Control {
            self.spot_checks.on_answer();
        }
        if let Some(failure) = permit.request.failure
            && failure.site_faults == self.site_faults
        {
            *self.recoveries.entry(failure.symptom).or_default() += 1;
        }
        None
    }

    fn on_answer_in_test(
        &mut self,
        permit: &SitePermit,
        firsthand: bool,
        now: Time,
    ) -> Option<Inference> {
        let test = self.test.as_mut().filter(|test| permit.start.number > test.last_number)?;
        let failure =
            permit.request.failure.filter(|failure| failure.start.number >= test.first_number);
        if let Some(UrlFailure { symptom, .. }) = failure {
            let was_down = test.failed > 0;
            return Some(self.on_site_at_fault(symptom, was_down, now));
        }
        if !firsthand && !test.must_trust_caches(&permit.limits, now) {
            // Nothing was learnt, and asking on at once would only find more cached pages.
            if permit.request.reputation != Reputation::Control {
                return None;
            }
            test.failed += 1;
            return Some(Inference::Down { symptom: test.symptom, times: test.failed });
        }
        if test.has_lost_control && test.awaits_control {
            let symptom = test.symptom;
            return Some(self.on_site_at_fault(symptom, true, now));
        }
        test.passed += u32::from(test.awaits_control);
        test.awaits_control = false;
        test.answers_in_a_row += 1;
        // The URLs that failed may have left with their run.
        if test.passed < ROUNDS && test.answers_in_a_row < RESULTS_WATCHED {
            return None;
        }
        self.url_faults.insert(test.symptom);
        self.end_test();
        Some(Inference::UrlsAtFault)
    }

    fn on_site_at_fault(&mut self, symptom: Symptom, was_down: bool, now: Time) -> Inference {
        let came_again = self.repeats_outage(symptom);
        let began = self.test.as_ref().map_or(now, |test| test.began);
        self.end_test();
        self.site_faults += 1;
        if symptom != Symptom::Unreachable && (came_again || !was_down) {
            self.refused_at = Some(began);
            return Inference::Limit(symptom);
        }
        self.watched_outage = Some((symptom, self.results + OUTAGE_WATCHED_FOR));
        Inference::CameBack { symptom, after: now.since(began) }
    }
}

impl FaultTest {
    /// Behind some CDNs every page that works is cached, and no better evidence will come.
    fn must_trust_caches(&self, limits: &RunLimits, now: Time) -> bool {
        let waited = now.since(self.began);
        let longest_wait = limits.backoff(u32::MAX);
        if self.symptom.is_missing_origin() {
            !self.has_spread && waited >= longest_wait.saturating_mul(2)
        } else {
            waited >= longest_wait
        }
    }
}

impl SpotChecks {
    fn on_failure(&mut self) {
        self.answers_in_a_row = 0;
        self.failures_in_a_row += 1;
        let every = FIRST_SPOT_CHECK.saturating_mul(2_u32.saturating_pow(self.made));
        if self.failures_in_a_row >= every.min(RAREST_SPOT_CHECK) {
            self.failures_in_a_row = 0;
            self.made = self.made.saturating_add(1);
            self.is_due = true;
        }
    }

    fn on_answer(&mut self) {
        self.failures_in_a_row = 0;
        self.answers_in_a_row = self.answers_in_a_row.saturating_add(1);
        if self.answers_in_a_row == ANSWERS_TO_RESET_SPOT_CHECKS {
            self.made = 0;
        }
    }
}
