//! The requests that a site accepted between two stops.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;
use crate::governor::request::Start;

/// Of a longer run only the end is kept.
const MOST_KEPT: usize = 2048;

/// The run that is still going on.
#[derive(Debug, Default)]
pub struct OngoingRun {
    accepted: VecDeque<Start>,
    pub stop_before: Duration,
    refusals: Option<Refusals>,
}

/// The refusals that end a run.
#[derive(Debug, Clone, Copy)]
pub struct Refusals {
    pub first_number: u64,
    /// Of those before the pause: the last one's start, the lowest concurrency, and their count.
    pub last: Time,
    pub concurrency: u32,
    pub count: u32,
    /// Those of lone requests after the pause.
    pub lone_count: u32,
    /// The site is known to have stayed closed until then, and whether it said so itself.
    pub closed_until: Time,
    pub announced: bool,
}

/// A run that a refusal ended.
#[derive(Debug, Clone)]
pub struct AcceptedRun {
    /// In order, and never empty.
    pub starts: Vec<Start>,
    pub refusals: Refusals,
    pub reopened: Time,
    /// The length of the stop before it.
    pub stop_before: Duration,
}

impl OngoingRun {
    pub fn on_answer(&mut self, start: Start) {
        if self.accepted.len() == MOST_KEPT {
            self.accepted.pop_front();
        }
        let place = self.accepted.partition_point(|earlier| earlier.at <= start.at);
        self.accepted.insert(place, start);
    }

    /// One of the refusals that bring a pause.
    pub fn on_refusal(&mut self, start: Start) {
        let refusals = self.refusals.get_or_insert(Refusals {
            first_number: start.number,
            last: start.at,
            concurrency: start.concurrency,
            count: 0,
            lone_count: 0,
            closed_until: start.at,
            announced: false,
        });
        refusals.first_number = refusals.first_number.min(start.number);
        refusals.last = refusals.last.max(start.at);
        refusals.concurrency = refusals.concurrency.min(start.concurrency);
        refusals.count += 1;
    }

    pub fn on_lone_refusal(&mut self, at: Time) {
        if let Some(refusals) = &mut self.refusals {
            refusals.lone_count += 1;
        }
        self.on_closed_until(at, false);
    }

    pub fn on_closed_until(&mut self, time: Time, announced: bool) {
        if let Some(refusals) = &mut self.refusals {
            refusals.closed_until = refusals.closed_until.max(time);
            refusals.announced |= announced;
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.refusals.is_some()
    }

    /// Whether so much time has passed that the site has forgotten these requests.
    pub fn has_idled(&self, longer_than: Duration, now: Time) -> bool {
        !self.is_stopped()
            && self.accepted.back().is_some_and(|last| now.since(last.at) > longer_than)
    }

    pub fn starts(&self) -> impl Iterator<Item = Time> + Clone {
        self.accepted.iter().map(|start| start.at)
    }

    /// Takes back a run whose stop was not caused by a limit, as the beginning of this one.
    pub fn prepend(&mut self, run: AcceptedRun) {
        let room = MOST_KEPT - self.accepted.len();
        for &start in run.starts.iter().rev().take(room) {
            self.accepted.push_front(start);
        }
        self.stop_before = run.stop_before;
    }

    /// If the site had refused, ends the run and begins the next.
    pub fn reopen(&mut self, now: Time) -> Option<AcceptedRun> {
        let refusals = self.refusals?;
        let next = Self { stop_before: now.since(refusals.last), ..Self::default() };
        let ended = std::mem::replace(self, next);
        if ended.accepted.is_empty() {
            return None;
        }
        Some(AcceptedRun {
            starts: ended.accepted.into(),
            refusals,
            reopened: now,
            stop_before: ended.stop_before,
        })
    }
}

/// Rates are requests per second.
impl AcceptedRun {
    pub fn answers(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn began(&self) -> Time {
        self.starts[0].at
    }

    /// How long it took until the site answered again.
    pub fn stop(&self) -> Duration {
        self.reopened.since(self.refusals.last)
    }

    /// How long the site is known to have refused everything.
    pub fn closure(&self) -> Duration {
        self.refusals.closed_until.since(self.refusals.last)
    }

    /// The rate with a stop counted in. The site keeps this up, and often much more.
    pub fn sustained_rate(&self) -> f64 {
        rate(
            self.answers(),
            self.refusals.last.since(self.began()) + self.stop().max(self.stop_before),
        )
    }

    /// The rate of the last few requests up to the refused one, which was too fast.
    pub fn final_rate(&self, requests: u32) -> f64 {
        let requests = requests.clamp(1, self.answers());
        let first = self.starts[self.starts.len() - requests as usize];
        rate(requests, self.refusals.last.since(first.at))
    }

    /// How many requests were let through at once, if the refusals came just as that was passed.
    pub fn concurrency_limit(&self) -> Option<u32> {
        let limit = self.refusals.concurrency.checked_sub(1).filter(|&limit| limit > 0)?;
        // An answer may be on its way back, and so no longer count at the server.
        let wider = self.starts.iter().filter(|start| start.concurrency > limit).count();
        (wider <= (self.starts.len() / 4).min(limit as usize)).then_some(limit)
    }
}

pub fn rate(requests: u32, time: Duration) -> f64 {
    f64::from(requests) / time.as_secs_f64().max(1e-4)
}
