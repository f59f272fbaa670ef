//! The URLs of one run, and the order in which a refusing site is offered them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::{Governor, Permit, Reason, Request, Retry, RunId, Wait};
use crate::{SECOND, Time};

/// Steps of this size never land twice in the same part of a queue before they have seen the rest.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// A pace with gaps up to this is steady work, and uses none of the time allowed for waiting.
const STEADY_GAP: Duration = SECOND.saturating_mul(5);

/// A URL, or whatever stands for one, with its refusals so far.
#[derive(Debug)]
pub struct Entry<T> {
    pub item: T,
    pub request: Request,
}

/// What a run should do next.
#[derive(Debug)]
pub enum Step<T> {
    /// Make this request. If it is refused, hand the entry to [`Queue::on_refusal`].
    Start(Entry<T>, Permit),
    Wait(Wait),
    /// This entry would wait longer than the run can, and has left the queue.
    Postpone {
        entry: Entry<T>,
        until: Time,
    },
    /// The site answers nothing: [drain](Queue::drain) the queue.
    GaveUp,
    Empty,
}

#[derive(Debug)]
pub struct Queue<T> {
    run: RunId,
    fresh: VecDeque<Entry<T>>,
    sample: Option<Entry<T>>,
    /// By the end of their wait, then in order of arrival.
    waiting: BTreeMap<(Time, u64), Entry<T>>,
    arrivals: u64,
    /// Where across the queue, from 0 to 1, the next lone request is drawn.
    draw_at: f64,

    wants_sample: bool,
    time_to_wait: Duration,
    waited_until: Time,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    Fresh(usize),
    Sample,
    Waiting((Time, u64)),
}

impl<T> Queue<T> {
    pub fn new(run: RunId) -> Self {
        Self {
            run,
            fresh: VecDeque::new(),
            sample: None,
            waiting: BTreeMap::new(),
            arrivals: 0,
            draw_at: GOLDEN_RATIO,

            wants_sample: false,
            time_to_wait: Duration::MAX,
            waited_until: Time::MIN,
        }
    }

    /// Postpones whatever would take the run's waits, added up, past `total`.
    pub fn waiting_at_most(self, total: Duration) -> Self {
        Self { time_to_wait: total, ..self }
    }

    /// Entries start in the order in which they were pushed.
    pub fn push(&mut self, item: T, host: impl Into<Arc<str>>) {
        self.fresh.push_back(Entry { item, request: Request::to(host) });
    }

    /// For a queue that is a window on a longer list: where in that list, from 0 to 1, it would
    /// like an entry from. It does not wait for one.
    pub fn wanted_sample(&self) -> Option<f64> {
        (self.wants_sample && self.sample.is_none()).then_some(self.draw_at)
    }

    pub fn push_sample(&mut self, item: T, host: impl Into<Arc<str>>) {
        let earlier = self.sample.replace(Entry { item, request: Request::to(host) });
        self.fresh.extend(earlier);
    }

    /// Entries in the queue. Those in flight are not.
    pub fn len(&self) -> usize {
        self.fresh.len() + self.waiting.len() + usize::from(self.sample.is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Entries that have no wait of their own: the number by which to refill a window.
    pub fn fresh_len(&self) -> usize {
        self.fresh.len()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Entry<T>> + use<T> {
        let waiting = std::mem::take(&mut self.waiting).into_values();
        waiting.chain(self.sample.take()).chain(std::mem::take(&mut self.fresh))
    }

    /// Takes back a refused entry, or returns it if it is not to be tried again.
    pub fn on_refusal(&mut self, mut entry: Entry<T>, retry: Retry) -> Option<Entry<T>> {
        self.wants_sample |= entry.request.refusals > 0;
        entry.request.refusals += 1;
        match retry {
            Retry::At(time) => self.hold(entry, time),
            Retry::Never => return Some(entry),
        }
        None
    }

    /// Takes back an entry whose request was never sent.
    pub fn put_back(&mut self, entry: Entry<T>) {
        match entry.request.refusals {
            0 => self.fresh.push_front(entry),
            _ => self.hold(entry, Time::MIN),
        }
    }

    pub fn poll(&mut self, governor: &mut Governor, now: Time) -> Step<T> {
        let Some(run) = governor.runs.get(&self.run).filter(|run| !run.gave_up) else {
            return Step::GaveUp;
        };
        let patience = run.limits.patience;
        let draws = governor.unanswered_bursts > 1;
        self.wants_sample = draws;
        loop {
            let Some((place, entry)) = self.choose(draws, now) else {
                governor.withdraw(self.run);
                return Step::Empty;
            };
            let outcome = match place {
                Place::Waiting((end, _)) if end > now => {
                    governor.withdraw(self.run);
                    Err(Wait { until: Some(end), reason: Reason::Refused })
                }
                _ => governor.poll_permit(self.run, &entry.request, now),
            };
            match outcome {
                Ok(permit) => return Step::Start(self.take(place, draws), permit),
                Err(Wait { until: Some(until), reason })
                    if !self.can_wait(until, reason, patience, now) =>
                {
                    return Step::Postpone { entry: self.take(place, false), until };
                }
                Err(Wait { until: Some(until), reason: Reason::HostRefused }) => {
                    let entry = self.take(place, false);
                    self.hold(entry, until);
                }
                Err(wait) => return Step::Wait(self.count(wait, now)),
            }
        }
    }

    /// A refused URL goes first once its wait is over. But when a lone request has been refused
    /// too, the fault may lie with those pages, so the next is drawn from elsewhere.
    fn choose(&self, draws: bool, now: Time) -> Option<(Place, &Entry<T>)> {
        let held = |(&key, entry)| (Place::Waiting(key), entry);
        let fresh = |index| Some((Place::Fresh(index), self.fresh.get(index)?));
        let sample = self.sample.as_ref().map(|entry| (Place::Sample, entry));
        let mut due = self.waiting.range(..=(now, u64::MAX));
        let chosen = if draws {
            (sample.or_else(|| fresh((self.draw_at * self.fresh.len() as f64) as usize)))
                .or_else(|| due.min_by_key(|(_, entry)| entry.request.refusals).map(held))
        } else {
            due.next().map(held).or_else(|| fresh(0)).or(sample)
        };
        chosen.or_else(|| self.waiting.first_key_value().map(held))
    }

    fn take(&mut self, place: Place, drawn: bool) -> Entry<T> {
        if drawn {
            self.draw_at = (self.draw_at + GOLDEN_RATIO).fract();
        }
        match place {
            Place::Fresh(index) => self.fresh.remove(index),
            Place::Sample => self.sample.take(),
            Place::Waiting(key) => self.waiting.remove(&key),
        }
        .expect("the place was just chosen")
    }

    fn hold(&mut self, entry: Entry<T>, until: Time) {
        self.arrivals += 1;
        self.waiting.insert((until, self.arrivals), entry);
    }

    fn can_wait(&self, until: Time, reason: Reason, patience: Duration, now: Time) -> bool {
        until.since(now) <= patience && self.cost(until, reason, now) <= self.time_to_wait
    }

    fn count(&mut self, wait: Wait, now: Time) -> Wait {
        if let Some(until) = wait.until {
            self.time_to_wait -= self.cost(until, wait.reason, now);
            self.waited_until = self.waited_until.max(until);
        }
        wait
    }

    /// The part of a wait that has not been counted yet.
    fn cost(&self, until: Time, reason: Reason, now: Time) -> Duration {
        match reason {
            Reason::Pace | Reason::Turn if until.since(now) <= STEADY_GAP => Duration::ZERO,
            _ => until.since(now.max(self.waited_until)),
        }
    }
}
