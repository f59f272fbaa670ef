//! The requests that a site accepted between two stops, and what they show of its limit.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

/// Of a longer spell only the end is kept.
const MOST_KEPT: usize = 2048;
/// Overdrafts this close are equal.
const TOLERANCE: f64 = 0.05;

#[derive(Debug, Clone, Copy)]
pub struct Accepted {
    pub started: Time,
    /// How many requests were in flight once it had started.
    pub width: u32,
}

/// A spell that is still going on.
#[derive(Debug, Default)]
pub struct Log {
    accepted: VecDeque<Accepted>,
    stop_before: Duration,
    refused: Option<Refused>,
}

#[derive(Debug, Clone, Copy)]
struct Refused {
    first: Time,
    /// The site is known to have stayed closed until then.
    until: Time,
    /// Requests that were in flight beside the first refused one, and were answered.
    beside: u32,
}

impl Log {
    pub fn on_answer(&mut self, accepted: Accepted) {
        if self.accepted.len() == MOST_KEPT {
            self.accepted.pop_front();
        }
        self.accepted.push_back(accepted);
        if let Some(refused) = &mut self.refused {
            refused.beside += 1;
        }
    }

    pub fn on_refusal(&mut self, started: Time, closed_until: Time) {
        let refused =
            self.refused.get_or_insert(Refused { first: started, until: started, beside: 0 });
        refused.until = refused.until.max(closed_until);
    }

    /// Starts afresh after a lull, which would count as time that the site made us take.
    pub fn skip_lull(&mut self, longer_than: Duration, now: Time) {
        let lull = self.accepted.back().is_some_and(|last| now.since(last.started) > longer_than);
        if lull && self.refused.is_none() {
            *self = Self::default();
        }
    }

    /// If the site had refused, ends the spell and begins the next.
    pub fn reopen(&mut self, now: Time) -> Option<Spell> {
        let refused = self.refused?;
        let stop = now.since(refused.first);
        let ended = std::mem::replace(self, Self { stop_before: stop, ..Self::default() });
        let origin = ended.accepted.iter().map(|accepted| accepted.started).min()?;
        let offset = |time: Time| time.since(origin).as_secs_f64();
        let mut starts: Vec<_> = ended.accepted.iter().map(|each| offset(each.started)).collect();
        starts.sort_by(f64::total_cmp);

        let wider = ended.accepted.iter().filter(|each| each.width > refused.beside).count();
        let sharp = refused.beside > 0 && wider <= refused.beside as usize;
        Some(Spell {
            starts,
            refused: offset(refused.first),
            closed_until: offset(refused.until),
            stop,
            stop_before: ended.stop_before,
            width_limit: sharp.then_some(refused.beside),
        })
    }
}

/// A spell that a refusal ended. Times are seconds from its first request, rates are per second.
#[derive(Debug, Clone)]
pub struct Spell {
    starts: Vec<f64>,
    refused: f64,
    closed_until: f64,
    /// How long it took until the site answered again.
    pub stop: Duration,
    stop_before: Duration,
    /// Set if the refusal came as soon as more than so many requests were in flight.
    pub width_limit: Option<u32>,
}

impl Spell {
    pub fn answers(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The rate with the stop counted in. The site keeps this up, and often much more.
    pub fn sustained_rate(&self) -> f64 {
        rate(self.answers(), self.refused + self.stop.max(self.stop_before).as_secs_f64())
    }

    /// The same, had the refused request been answered too.
    pub fn sustained_rate_at_most(&self) -> f64 {
        self.sustained_rate() * (1.0 + 1.0 / f64::from(self.answers()))
    }

    /// The rate of the last few requests up to the refused one, which was too fast.
    pub fn final_rate(&self, requests: u32) -> f64 {
        let requests = requests.clamp(1, self.answers());
        rate(requests, self.refused - self.starts[self.starts.len() - requests as usize])
    }

    /// If the site counts requests in a window, the rate that a window so long must lie below.
    pub fn window_rate(&self) -> f64 {
        rate(self.answers(), self.closed_until)
    }

    /// How far the spell ran ahead of a steady rate at most: the bucket it would have needed.
    pub fn overdraft(&self, rate: f64) -> f64 {
        let (mut level, mut highest, mut previous) = (0.0, 0.0, 0.0);
        for &start in &self.starts {
            level = f64::max(level - (start - previous) * rate, 0.0) + 1.0;
            (highest, previous) = (level.max(highest), start);
        }
        highest
    }

    /// The refill rate of a bucket that both this spell and a faster one ran dry: the rate at
    /// which their overdrafts are equal. `None` unless it lies above the sustained rate.
    pub fn refill_rate(&self, faster: &Self) -> Option<f64> {
        let mut low = self.sustained_rate();
        let explains = |rate| self.overdraft(rate) <= faster.overdraft(rate) + TOLERANCE;
        if explains(low) {
            return None;
        }
        let mut high =
            (1..24).map(|doublings| low * f64::from(1 << doublings)).find(|&r| explains(r))?;
        while high > low * 1.002 {
            let middle = (low * high).sqrt();
            *(if explains(middle) { &mut high } else { &mut low }) = middle;
        }
        Some(low)
    }
}

fn rate(requests: u32, seconds: f64) -> f64 {
    f64::from(requests) / seconds.max(1e-4)
}
