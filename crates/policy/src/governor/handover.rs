//! A site's spacing, passed from one process to the next.

use super::memory::Dated;
use super::{Governor, Settings};

impl Governor {
    /// Notes in the memory when the last request went, if the next must keep its distance.
    pub fn hand_over(&mut self) {
        let spaced = self.shared_rate(Settings::default()).is_some();
        let last = self.spacer.last().filter(|_| spaced).map(|at| Dated { at, value: () });
        if last.is_some() && last != self.memory.last_request {
            (self.memory.last_request, self.memory_changed) = (last, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::governor::{Limits, Request, Verdict};
    use crate::{MINUTE, SECOND, Time};

    #[test]
    fn the_next_governor_keeps_its_distance_from_the_last_request() {
        let settings = Settings { max_rate: "1/min".parse().ok(), ..Settings::default() };
        let (mut old, mut new) = (Governor::new(settings), Governor::new(settings));
        let (request, then) = (Request::to("example.com"), Time::UNIX_EPOCH);
        let run = old.join(Limits::FEEDS);
        let permit = old.poll_permit(run, &request, then).unwrap();
        old.on_response(permit, Verdict::ANSWER, then);
        old.hand_over();

        new.merge(&old.take_changed_memory().unwrap(), then + SECOND);
        let run = new.join(Limits::FEEDS);
        let wait = new.poll_permit(run, &request, then + SECOND).unwrap_err();
        assert_eq!(wait.until, Some(then + MINUTE));
    }
}
