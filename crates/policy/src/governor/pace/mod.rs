//! Learns a site's limit from its refusals. docs/rate-limits.md tells the whole story.
//!
//! This file decides which refusals are evidence, [`history`] and [`bucket`] measure that
//! evidence, and [`search`] chooses the rate.

mod accepted_run;
mod bucket;
mod history;
mod recovery;
mod search;

use std::time::Duration;

use self::accepted_run::{AcceptedRun, OngoingRun};
use self::history::RunHistory;
use self::recovery::Recovery;
use self::search::RateSearch;
use super::request::{Isolation, Start};
use super::{SitePermit, Work};
use crate::{MINUTE, Rate, SECOND, Time};

/// The next run after a ban keeps to this share of the rate that caused it.
const SHARE_AFTER_BAN: f64 = 0.5;

#[derive(Debug, Default)]
pub(super) struct Pacer {
    /// The last run, until a URL that it refused is answered and so shown not to be at fault.
    unconfirmed: Option<AcceptedRun>,
    /// Runs of a single answer since the last confirmed one.
    single_answers: u32,
    /// The gap before the next request, to give a refused URL a fair chance.
    retry_gap: Option<Duration>,
    history: RunHistory,
    recovery: Option<Recovery>,
    search: Option<RateSearch>,
    found_concurrency: Option<u32>,
    /// How often slowing down was found not to help, and the stops to sit out before trying again.
    futile_searches: u32,
    stops_to_ignore: u32,
}

impl Pacer {
    /// The rate to keep to now.
    pub fn rate(&self) -> Option<Rate> {
        let for_retry = self.retry_gap.map(|gap| gap.as_secs_f64().recip());
        let recovering = self.recovery.as_ref().map(Recovery::rate);
        Rate::per_second(for_retry.or(recovering).or_else(|| self.search.as_ref()?.rate())?)
    }

    /// What the site is known to accept, without the ups and downs of the search.
    pub fn measured(&self) -> Option<Rate> {
        Rate::per_second(self.search.as_ref()?.measured()?)
    }

    /// How many requests to keep in flight, if that is what the site limits.
    pub fn concurrency(&self) -> Option<u32> {
        self.search.as_ref()?.concurrency()
    }

    /// The same, and also while a probe goes past it.
    pub fn found_concurrency(&self) -> Option<u32> {
        self.search.as_ref().and(self.found_concurrency)
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some() || self.recovery.is_some()
    }

    /// Takes up a pace that was measured earlier, unless there is one of our own.
    pub fn recall(&mut self, rate: Rate, measured_at: Time, banned: bool) {
        let recalled = || RateSearch::recalled(rate.as_per_second(), measured_at, banned);
        self.search.get_or_insert_with(recalled);
    }

    pub fn on_refusal(&mut self, permit: &SitePermit, asked: Option<Duration>) {
        if permit.start.isolation == Isolation::None || !self.history.ongoing.is_stopped() {
            self.history.ongoing.on_refusal(permit.start);
        } else {
            self.history.ongoing.on_lone_refusal(permit.start.at);
        }
        // Servers round Retry-After up to whole seconds.
        let at_least = asked.unwrap_or_default().min(permit.limits.cap).saturating_sub(SECOND);
        self.history.ongoing.on_closed_until(permit.start.at + at_least, asked.is_some());
        self.retry_gap = None;
    }

    /// Notes a failure as a refusal, which it is if the test finds the site at fault.
    pub fn on_suspect(&mut self, start: Start) {
        self.history.ongoing.on_refusal(start);
    }

    pub fn on_still_closed(&mut self, at: Time) {
        self.history.ongoing.on_lone_refusal(at);
    }

    /// Slows down for good, and returns the new pace.
    pub fn on_ban(&mut self, now: Time) -> Option<Rate> {
        let last = self.history.ongoing.reopen(now).or(self.unconfirmed.take());
        let runs = last.iter().chain(self.history.latest());
        let averages = runs.map(|run| {
            accepted_run::rate(run.answers(), run.refusals.last.since(run.began()) + SECOND)
        });
        let banned_rate =
            averages.chain(self.measured().map(Rate::as_per_second)).reduce(f64::min)?;
        let pace = Rate::per_second(banned_rate * SHARE_AFTER_BAN)?;
        *self = Self::default();
        self.recall(pace, now, true);
        Some(pace)
    }

    /// `current` says that the request started after the last burst. `cleared_refusal` names a
    /// refusal that this answer shows not to have been its URL's fault.
    ///
    /// If the site should be opened gently once more, returns the gap to begin with.
    pub fn on_answer(
        &mut self,
        permit: &SitePermit,
        current: bool,
        cleared_refusal: Option<u64>,
        now: Time,
    ) -> Option<Duration> {
        let spacing = self.rate().map_or(Duration::ZERO, Rate::spacing);
        let latency = now.since(permit.start.at);
        if self.history.ongoing.has_idled(MINUTE + 2 * spacing, permit.start.at) {
            self.history.ongoing = OngoingRun::default();
            self.unconfirmed = None;
        }
        self.retry_gap = None;
        if current && self.history.ongoing.is_stopped() {
            self.reopen(permit.start.at);
        }
        self.history.ongoing.on_answer(permit.start);

        let is_confirmed =
            |run: &mut AcceptedRun| current && cleared_refusal >= Some(run.refusals.first_number);
        if let Some(run) = self.unconfirmed.take_if(is_confirmed) {
            // This gap would have spread the refused requests evenly.
            let gap = latency / run.refusals.concurrency;
            self.learn(run, now);
            return Some(gap);
        }
        let was_searching = self.search.is_some();
        if let Some(recovery) = &mut self.recovery {
            recovery.on_answer();
            self.recovery.take_if(|recovery| recovery.is_over());
        } else if current && permit.tests_pace && self.sets_the_pace(permit) {
            self.advance_search(permit, latency, now);
            // The limit may only have risen, and full speed would run into it with a clump.
            return (was_searching && self.search.is_none()).then_some(Duration::ZERO);
        }
        None
    }

    /// An answer tests the pace only if no limit of the run's own kept it slower.
    fn sets_the_pace(&self, permit: &SitePermit) -> bool {
        let own = permit.limits.own.max_rate.map_or(Duration::ZERO, Rate::spacing);
        self.rate().is_none_or(|pace| pace.spacing() >= own.max(permit.limits.delay))
    }

    fn advance_search(&mut self, permit: &SitePermit, latency: Duration, now: Time) {
        let Some(search) = &mut self.search else { return };
        if permit.limits.work == Work::Crawl {
            search.retest_recalled(permit.limits.first_wait, now);
        }
        search.on_answer(latency, &self.history, now);
        if search.limit_has_gone() {
            self.search = None;
            self.history.forget_stops();
        }
    }

    /// If a site accepts one request between stops, the one that reopens it uses that up, and the
    /// URL that follows looks at fault. So after 2, 4, 8… such runs, that URL gets its own gap.
    fn reopen(&mut self, now: Time) {
        let is_single = self.history.ongoing.starts().count() == 1;
        if !is_single && let Some(earlier) = self.unconfirmed.take() {
            self.history.ongoing.prepend(earlier);
        }
        let Some(run) = self.history.ongoing.reopen(now) else { return };
        if is_single {
            self.single_answers += 1;
            if self.single_answers > 1 && self.single_answers.is_power_of_two() {
                self.retry_gap = Some(run.stop());
            }
        }
        self.unconfirmed.get_or_insert(run);
    }

    fn learn(&mut self, run: AcceptedRun, now: Time) {
        self.retry_gap = None;
        self.recovery = None;
        let came_back = std::mem::take(&mut self.single_answers) > 1
            || self.history.agrees(&run)
            || (self.futile_searches == 0 && self.history.is_related(&run));
        if self.search.is_none() && !came_back {
            self.history.forget_stops();
            self.recovery = Recovery::after(&run);
        }
        // A probe spaces its requests, but is refused only when they overlap as before.
        let confirmed_limit =
            self.found_concurrency().filter(|&limit| run.refusals.concurrency == limit + 1);
        self.history.push(run);
        if let Some(search) = &mut self.search {
            search.on_stop(&self.history, now);
            if search.is_futile() {
                self.search = None;
                self.history.forget_stops();
                self.futile_searches += 1;
                self.stops_to_ignore = 4_u32.saturating_pow(self.futile_searches) / 2;
            }
        } else if self.stops_to_ignore > 0 {
            self.stops_to_ignore -= 1;
        } else if came_back || self.history.concurrency_limit().is_some() {
            // One stop may be an outage. A limit is a stop that comes back.
            self.search = Some(RateSearch::begin(&self.history, now));
        }
        self.found_concurrency = self.concurrency().or(confirmed_limit);
    }
}
