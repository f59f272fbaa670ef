//! When the page of an entry is asked for again, and how long its site is left alone meanwhile.

use std::time::Duration;

use crate::time::doubled;
use crate::{DAY, HOUR, MINUTE, SECOND};

const RETRY_WAITS: [Duration; 5] =
    [MINUTE, MINUTE.saturating_mul(10), HOUR, HOUR.saturating_mul(6), DAY];
const LONGEST_REST: Duration = HOUR.saturating_mul(6);
/// A page that was refused to the end has paused the site's feeds too, several times.
const SETBACKS_PER_REFUSAL: u32 = 5;
/// The widest gap that failures leave between pages, once the site answers again.
const WIDEST_SPACING: Duration = SECOND.saturating_mul(4);

/// The wait after so many failures that may pass. `None` once the page has had its tries.
pub fn retry_wait(failures: u32) -> Option<Duration> {
    RETRY_WAITS.get(failures.saturating_sub(1) as usize).copied()
}

/// What the request for a page has shown of its site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SiteResponse {
    Answer,
    /// A 403, a bot check, a 5xx or a network error. It may be a limiter that does not say so.
    Failure,
    Refusal,
}

/// Slows a site's articles down while they fail.
///
/// The governor's own test of failures would pause the site's feeds, so articles take no part in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backoff {
    setbacks: u32,
    spacing: Duration,
}

impl Backoff {
    pub fn after(setbacks: u32) -> Self {
        Self { setbacks, spacing: Duration::ZERO }
    }

    /// Since the site last answered.
    pub fn setbacks(self) -> u32 {
        self.setbacks
    }

    /// More has gone wrong than one bad page explains.
    pub fn is_site_failing(self) -> bool {
        self.setbacks > SETBACKS_PER_REFUSAL
    }

    /// Returns the rest that is due before the site's next page.
    pub fn on_response(&mut self, response: SiteResponse) -> Duration {
        self.setbacks = match response {
            SiteResponse::Answer => 0,
            SiteResponse::Failure => self.setbacks.saturating_add(1),
            SiteResponse::Refusal => self.setbacks.saturating_add(SETBACKS_PER_REFUSAL),
        };
        let Some(doublings) = self.setbacks.checked_sub(1) else { return self.spacing };
        let rest = doubled(SECOND, doublings).min(LONGEST_REST);
        if response == SiteResponse::Failure {
            self.spacing = self.spacing.max(rest.min(WIDEST_SPACING));
        }
        rest.max(self.spacing)
    }
}

#[cfg(test)]
mod tests {
    use super::SiteResponse::{Answer, Failure, Refusal};
    use super::*;

    fn rests(responses: &[SiteResponse]) -> Vec<u64> {
        let mut backoff = Backoff::after(0);
        responses.iter().map(|&response| backoff.on_response(response).as_secs()).collect()
    }

    #[test]
    fn failures_double_the_rest_and_leave_a_gap_behind() {
        assert_eq!(rests(&[Answer, Failure, Answer, Failure]), [0, 1, 1, 1]);
        assert_eq!(rests(&[Failure, Failure, Failure, Failure, Answer]), [1, 2, 4, 8, 4]);
    }

    #[test]
    fn refusals_soon_rest_the_site_for_hours() {
        assert_eq!(
            rests(&[Refusal, Refusal, Refusal, Refusal, Answer]),
            [16, 512, 16384, 21600, 0]
        );
    }
}
