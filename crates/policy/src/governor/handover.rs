//! What passes from one governor of a site to the next, in this process or another.

use super::memory::Dated;
use super::{Governor, Memory, SiteSettings};
use crate::Time;

impl Governor {
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The memory, if it has changed since the last call: the cue to store it.
    pub fn take_changed_memory(&mut self) -> Option<Memory> {
        std::mem::take(&mut self.memory_changed).then(|| self.memory.clone())
    }

    /// When the server last answered. That is not worth storing, but it should outlast a governor
    /// by [`super::RECENT`]: a failure soon after an answer may be a limiter's.
    pub fn answered_at(&self) -> Option<Time> {
        self.diagnosis.answered_at
    }

    pub fn recall_answer(&mut self, at: Time) {
        self.diagnosis.answered_at = self.diagnosis.answered_at.max(Some(at));
    }

    /// Takes in a stored memory, from before a restart or from another process.
    pub fn merge(&mut self, stored: &Memory, now: Time) {
        let last_end = |memory: &Memory| memory.pauses.iter().map(|pause| pause.until).max();
        let known = last_end(&self.memory);
        self.memory.merge(stored, now);
        self.spacer.last_due = self.spacer.last_due.max(stored.last_request.map(|last| last.at));
        if let Some((pace, measured_at)) = self.memory.recent_pace(now) {
            self.pacer.recall(pace, measured_at, self.memory.was_banned_lately(now));
        }
        if last_end(&self.memory) > known {
            // The refusal was another's, but the first request after it goes alone here too.
            self.bursts += 1;
            self.unanswered_bursts = self.unanswered_bursts.max(1);
        }
    }

    /// Notes in the memory when the last request went, if the next must keep its distance.
    pub fn hand_over(&mut self) {
        let is_spaced = self.shared_rate(SiteSettings::default()).is_some();
        let last = self.spacer.last_due.map(|at| Dated { at, value: () });
        if is_spaced && last.is_some() && last != self.memory.last_request {
            self.memory.last_request = last;
            self.memory_changed = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::governor::{RequestState, RunLimits, Verdict};
    use crate::{MINUTE, SECOND};

    #[test]
    fn the_next_governor_keeps_its_distance_from_the_last_request() {
        let settings = SiteSettings { max_rate: "1/min".parse().ok(), ..SiteSettings::default() };
        let (mut old, mut new) = (Governor::new(settings), Governor::new(settings));
        let (request, then) = (RequestState::to("example.com"), Time::UNIX_EPOCH);
        let run = old.join(RunLimits::FEEDS);
        let permit = old.poll_permit(run, &request, then).unwrap();
        old.on_response(permit, Verdict::ANSWER, then);
        old.hand_over();

        new.merge(&old.take_changed_memory().unwrap(), then + SECOND);
        let run = new.join(RunLimits::FEEDS);
        let wait = new.poll_permit(run, &request, then + SECOND).unwrap_err();
        assert_eq!(wait.until, Some(then + MINUTE));
    }
}
