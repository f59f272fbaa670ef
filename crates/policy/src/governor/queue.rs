//! The URLs of one run, and the order in which a refusing site is offered them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::diagnosis::Wanted;
use super::request::UrlFailure;
use super::suspects::Judgment;
use super::{
    GiveUp, Governor, PermitWait, Reputation, RequestState, Requeue, Retry, RunId, SitePermit,
    WaitReason, Work,
};
use crate::{SECOND, Time};

/// Steps of this size, wrapped around, spread evenly over a queue.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// A pace with gaps up to this is steady work, and uses none of the time allowed for waiting.
const STEADY_GAP: Duration = SECOND.saturating_mul(5);

/// A URL, or whatever stands for one, with its refusals so far.
#[derive(Debug)]
pub struct QueueEntry<T> {
    pub item: T,
    pub request: RequestState,
}

/// What a run should do next.
#[derive(Debug)]
pub enum QueueStep<T> {
    /// Make this request. If it is refused or suspect, hand the entry to [`RunQueue::take_back`].
    Start(QueueEntry<T>, SitePermit),
    /// Ask for the [control](RunQueue::set_control) again. Only the governor needs the result.
    Control(SitePermit),
    /// This entry's suspect result is final, and it has left the queue.
    Failed(QueueEntry<T>),
    /// Poll again at that time, or when the governor changes.
    Wait(PermitWait),
    /// This entry would wait longer than the run can, and has left the queue.
    Postpone { entry: QueueEntry<T>, until: Time },
    /// The site answers nothing: [drain](RunQueue::drain) the queue.
    GaveUp(GiveUp),
    /// Nothing is queued, though requests may be in flight.
    Empty,
}

#[derive(Debug)]
pub struct RunQueue<T> {
    run: RunId,
    fresh: VecDeque<QueueEntry<T>>,
    sample: Option<QueueEntry<T>>,
    /// By the end of their wait, then in order of arrival.
    waiting: BTreeMap<(Time, u64), QueueEntry<T>>,
    arrivals: u64,
    /// Those whose suspect results await a judgment, oldest first.
    undecided: VecDeque<QueueEntry<T>>,
    control: Option<RequestState>,
    /// Where across the queue, from 0 to 1, the next lone request is drawn.
    draw_at: f64,

    wants_sample: bool,
    time_to_wait: Duration,
    waited_until: Time,
}

#[derive(Debug, Clone, Copy)]
enum QueueKey {
    Fresh(usize),
    Sample,
    Waiting((Time, u64)),
    Undecided(usize),
}

impl<T> RunQueue<T> {
    pub fn new(run: RunId) -> Self {
        Self {
            run,
            fresh: VecDeque::new(),
            sample: None,
            waiting: BTreeMap::new(),
            arrivals: 0,
            undecided: VecDeque::new(),
            control: None,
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
    pub fn push(&mut self, item: T, request: RequestState) {
        self.fresh.push_back(QueueEntry { item, request });
    }

    /// Names the host of a URL that has worked and can be asked for again, if there is one.
    pub fn set_control(&mut self, host: Option<Arc<str>>) {
        self.control = host
            .map(|host| RequestState { reputation: Reputation::Control, ..RequestState::to(host) });
    }

    /// For a queue that is a window on a longer list: where in that list, from 0 to 1, it would
    /// like an entry from. It does not wait for one.
    pub fn wanted_sample(&self) -> Option<f64> {
        (self.wants_sample && self.sample.is_none()).then_some(self.draw_at)
    }

    pub fn push_sample(&mut self, item: T, request: RequestState) {
        let earlier = self.sample.replace(QueueEntry { item, request });
        self.fresh.extend(earlier);
    }

    /// Entries in the queue. Those in flight are not.
    pub fn len(&self) -> usize {
        let sample = usize::from(self.sample.is_some());
        self.fresh.len() + self.waiting.len() + self.undecided.len() + sample
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Entries that have no wait of their own: the number by which to refill a window.
    pub fn fresh_len(&self) -> usize {
        self.fresh.len()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = QueueEntry<T>> + use<T> {
        let waiting = std::mem::take(&mut self.waiting).into_values();
        let tried = waiting.chain(std::mem::take(&mut self.undecided));
        tried.chain(self.sample.take()).chain(std::mem::take(&mut self.fresh))
    }

    /// Takes back a refused or suspect entry, or returns it if it is not to be tried again.
    pub fn take_back(
        &mut self,
        mut entry: QueueEntry<T>,
        requeue: Requeue,
    ) -> Option<QueueEntry<T>> {
        self.wants_sample |= entry.request.refusals > 0;
        entry.request = requeue.request;
        match requeue.retry {
            Retry::At(time) => self.hold(entry, time),
            Retry::Undecided => self.undecided.push_back(entry),
            Retry::Never => return Some(entry),
        }
        None
    }

    /// Takes back an entry whose request was never sent.
    pub fn put_back(&mut self, entry: QueueEntry<T>) {
        if entry.request.is_fresh() {
            self.fresh.push_front(entry);
        } else {
            self.hold(entry, Time::MIN);
        }
    }

    pub fn poll(&mut self, governor: &mut Governor, now: Time) -> QueueStep<T> {
        let Some(run) = governor.runs.get(&self.run) else {
            return QueueStep::GaveUp(GiveUp::Refused);
        };
        if let Some(why) = run.gave_up {
            return QueueStep::GaveUp(why);
        }
        let limits = Arc::clone(&run.limits);
        if let Some(step) = self.apply_judgments(governor, limits.attempts, now) {
            return step;
        }
        let wanted = governor.wanted(self.control.is_some());
        self.wants_sample = governor.unanswered_bursts > 1 || governor.diagnosis.is_down();
        loop {
            let Some(key) = self.choose(wanted, now) else {
                governor.withdraw(self.run);
                let busy = PermitWait { until: None, reason: WaitReason::Busy };
                return if self.is_empty() { QueueStep::Empty } else { QueueStep::Wait(busy) };
            };
            let control = if wanted == Wanted::Control { self.control.as_ref() } else { None };
            let held_until = match key {
                QueueKey::Waiting((end, _)) => end,
                _ => Time::MIN,
            };
            // During a test, its pauses take the place of a URL's own wait.
            let outcome = if let Some(control) = control {
                governor.poll_permit(self.run, control, now)
            } else if held_until > now && !governor.diagnosis.is_testing() {
                governor.withdraw(self.run);
                Err(PermitWait { until: Some(held_until), reason: WaitReason::Refused })
            } else {
                governor.poll_permit(self.run, self.request_at(key), now)
            };
            match outcome {
                Ok(permit) if control.is_some() => return QueueStep::Control(permit),
                Ok(permit) => return QueueStep::Start(self.take(key, wanted), permit),
                Err(PermitWait { until: Some(until), reason })
                    if !self.can_wait(until, reason, limits.patience, now) =>
                {
                    let entry = self.take(key, Wanted::Any);
                    // With no sign that the site was ever up, a later run would only wait again.
                    let is_gone = governor.diagnosis.is_down()
                        && self.control.is_none()
                        && limits.work != Work::Crawl;
                    if is_gone && entry.request.failure.is_some() {
                        return QueueStep::Failed(entry);
                    }
                    return QueueStep::Postpone { entry, until };
                }
                Err(PermitWait { until: Some(_), reason: WaitReason::HostRefused })
                    if control.is_some() =>
                {
                    self.control = None;
                }
                Err(PermitWait { until: Some(until), reason: WaitReason::HostRefused })
                    if held_until < until =>
                {
                    let entry = self.take(key, Wanted::Any);
                    self.hold(entry, until);
                }
                Err(wait) => return QueueStep::Wait(self.count_wait(wait, now)),
            }
        }
    }

    /// Moves on the entries whose results the governor can judge by now.
    fn apply_judgments(
        &mut self,
        governor: &mut Governor,
        attempts: u32,
        now: Time,
    ) -> Option<QueueStep<T>> {
        loop {
            let failure = self.undecided.front()?.request.failure?;
            let is_idle = self.fresh.is_empty() && self.sample.is_none() && self.due(now).is_none();
            let judgment = match governor.judge(self.run, &failure, is_idle, now) {
                Judgment::Undecided => return None,
                Judgment::NeedsControl if self.control.is_some() => {
                    governor.diagnosis.request_control();
                    return None;
                }
                judgment => judgment,
            };
            let mut entry = self.undecided.pop_front()?;
            match judgment {
                Judgment::Retry(time) => self.hold(entry, time),
                Judgment::Refused => {
                    entry.request.refusals += 1;
                    let solo_retries = failure.solo_retries.saturating_sub(1);
                    entry.request.failure = Some(UrlFailure { solo_retries, ..failure });
                    if entry.request.refusals >= attempts {
                        return Some(QueueStep::Postpone { entry, until: now });
                    }
                    self.hold(entry, now);
                }
                Judgment::Final | Judgment::NeedsControl | Judgment::Undecided => {
                    governor.on_final_failure(self.run, &failure);
                    return Some(QueueStep::Failed(entry));
                }
            }
        }
    }

    /// A refused URL goes first once its wait is over. But when a lone request has been refused
    /// too, the fault may lie with those pages, so the next is drawn from elsewhere.
    fn choose(&self, wanted: Wanted, now: Time) -> Option<QueueKey> {
        let sample = self.sample.is_some().then_some(QueueKey::Sample);
        let fresh = |index| (index < self.fresh.len()).then_some(QueueKey::Fresh(index));
        let in_order = || self.due(now).or_else(|| fresh(0)).or(sample);
        let chosen = match wanted {
            Wanted::Any => in_order(),
            // The URLs that began the test may belong to another run, which may have left.
            Wanted::Failed(since) => (self.failed_longest_ago(since))
                .or_else(in_order)
                .or_else(|| self.failed_longest_ago(0)),
            Wanted::Control | Wanted::Drawn => sample
                .or_else(|| fresh((self.draw_at * self.fresh.len() as f64) as usize))
                .or_else(|| self.least_refused(now))
                .or_else(|| self.failed_longest_ago(0)),
        };
        chosen.or_else(|| self.waiting.first_key_value().map(|(&key, _)| QueueKey::Waiting(key)))
    }

    fn due(&self, now: Time) -> Option<QueueKey> {
        self.waiting.range(..=(now, u64::MAX)).next().map(|(&key, _)| QueueKey::Waiting(key))
    }

    fn least_refused(&self, now: Time) -> Option<QueueKey> {
        let due = self.waiting.range(..=(now, u64::MAX));
        due.min_by_key(|(_, entry)| entry.request.refusals).map(|(&key, _)| QueueKey::Waiting(key))
    }

    /// Among the entries that have failed since the request with this number.
    fn failed_longest_ago(&self, since: u64) -> Option<QueueKey> {
        let waiting = self.waiting.iter().map(|(&key, entry)| (QueueKey::Waiting(key), entry));
        let undecided = (0..).map(QueueKey::Undecided).zip(&self.undecided);
        let failed = waiting.chain(undecided).filter_map(|(key, entry)| {
            let number = entry.request.failure?.start.number;
            (number >= since).then_some((number, key))
        });
        failed.min_by_key(|&(number, _)| number).map(|(_, key)| key)
    }

    fn request_at(&self, key: QueueKey) -> &RequestState {
        let entry = match key {
            QueueKey::Fresh(index) => self.fresh.get(index),
            QueueKey::Sample => self.sample.as_ref(),
            QueueKey::Waiting(key) => self.waiting.get(&key),
            QueueKey::Undecided(index) => self.undecided.get(index),
        };
        &entry.expect("the key was just chosen").request
    }

    fn take(&mut self, key: QueueKey, wanted: Wanted) -> QueueEntry<T> {
        if wanted == Wanted::Drawn {
            self.draw_at = (self.draw_at + GOLDEN_RATIO).fract();
        }
        match key {
            QueueKey::Fresh(index) => self.fresh.remove(index),
            QueueKey::Sample => self.sample.take(),
            QueueKey::Waiting(key) => self.waiting.remove(&key),
            QueueKey::Undecided(index) => self.undecided.remove(index),
        }
        .expect("the key was just chosen")
    }

    fn hold(&mut self, entry: QueueEntry<T>, until: Time) {
        self.arrivals += 1;
        self.waiting.insert((until, self.arrivals), entry);
    }

    fn can_wait(&self, until: Time, reason: WaitReason, patience: Duration, now: Time) -> bool {
        until.since(now) <= patience && self.cost(until, reason, now) <= self.time_to_wait
    }

    fn count_wait(&mut self, wait: PermitWait, now: Time) -> PermitWait {
        if let Some(until) = wait.until {
            self.time_to_wait -= self.cost(until, wait.reason, now);
            self.waited_until = self.waited_until.max(until);
        }
        wait
    }

    /// The part of a wait that has not been counted yet.
    fn cost(&self, until: Time, reason: WaitReason, now: Time) -> Duration {
        match reason {
            WaitReason::Pace | WaitReason::Turn if until.since(now) <= STEADY_GAP => Duration::ZERO,
            _ => until.since(now.max(self.waited_until)),
        }
    }
}
