//! What the governor makes of each response.

use std::time::Duration;

use super::pauses::Pause;
use super::{Governor, Permit, Retry, Verdict, Work};
use crate::Time;

const ANSWERS_PER_CONNECTION: u64 = 20;
/// A wide burst is one event, and must not make a run give up by itself.
const REFUSALS_COUNTED_PER_BURST: u32 = 8;

/// The refusals of the requests that were in flight together.
#[derive(Debug, Default)]
pub(super) struct Burst {
    refusals: u32,
    halved: bool,
}

impl Governor {
    /// Ends a request. For a refusal, and only then, says what becomes of the URL.
    pub fn on_response(&mut self, permit: Permit, verdict: Verdict, now: Time) -> Option<Retry> {
        self.free_connection(&permit);
        match verdict {
            Verdict::NoResponse => None,
            Verdict::Answer { quota } => {
                self.allowance.on_response(quota, &permit, self.started, now);
                self.on_answer(&permit, now);
                None
            }
            Verdict::Refusal { retry_after, quota } => {
                let asked = retry_after.filter(|asked| !asked.is_zero());
                self.allowance.on_refusal();
                // Retry-After wins over a quota.
                self.allowance.on_response(
                    quota.filter(|_| asked.is_none()),
                    &permit,
                    self.started,
                    now,
                );
                self.on_refusal(&permit, asked, now);
                Some(retry(&permit, asked, now))
            }
        }
    }

    /// Returns a permit whose request was never sent. If it was the latest, its slot is free again.
    pub fn give_back(&mut self, permit: Permit) {
        self.free_connection(&permit);
        if permit.number == self.started
            && let Some(run) = self.runs.get_mut(&permit.run)
        {
            (self.beat, run.spacing) = permit.spacing_before;
        }
    }

    fn free_connection(&mut self, permit: &Permit) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if let Some(run) = self.runs.get_mut(&permit.run) {
            run.in_flight = run.in_flight.saturating_sub(1);
        }
    }

    fn on_answer(&mut self, permit: &Permit, now: Time) {
        // An answer to a request from before the burst says nothing of the site since.
        let current = permit.bursts == self.bursts;
        self.pacer.on_answer(permit, current, now);
        self.memory_changed |= self.memory.note_pace(self.pacer.measured(), now);
        if current {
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

    fn on_refusal(&mut self, permit: &Permit, asked: Option<Duration>, now: Time) {
        if permit.bursts == self.bursts {
            self.bursts += 1;
            self.unanswered_bursts = self.unanswered_bursts.saturating_add(1);
            self.burst = Burst::default();
        }
        self.answers_in_a_row = 0;
        self.burst.refusals += 1;
        self.pause(permit, asked, now);
        self.pacer.on_refusal(permit, asked);

        if permit.request.refusals == 0 && !std::mem::replace(&mut self.burst.halved, true) {
            self.runs.values_mut().for_each(|run| run.halve(&self.settings));
        }
        let counts = self.burst.refusals <= REFUSALS_COUNTED_PER_BURST;
        let url_lost = permit.request.refusals + 1 >= permit.limits.attempts;
        let run = self.runs.get_mut(&permit.run);
        if run.is_some_and(|run| run.on_refusal(counts, url_lost))
            && permit.limits.work == Work::Feeds
        {
            self.memory.begin_rest(now);
        }
    }

    fn pause(&mut self, permit: &Permit, asked: Option<Duration>, now: Time) {
        let own = permit.limits.own_wait(self.unanswered_bursts, asked);
        for (length, asked) in [(asked.unwrap_or_default(), true), (own, false)] {
            let host = permit.request.host.clone();
            self.memory.pauses.add(Pause { since: now, until: now + length, host, asked }, now);
        }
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
