//! When a site is paused, and for how long.

use std::time::Duration;

use super::memory::Pause;
use super::{Governor, Retry, SitePermit, WaitReason, Work};
use crate::{MINUTE, Time};

/// For so many refusals in a row, Retry-After replaces our own back-off.
const RETRY_AFTER_TRUSTED: u32 = 2;
/// Anyone can run the validator, so a pause that it causes holds other work no longer than this.
const LONGEST_VALIDATOR_PAUSE: Duration = MINUTE.saturating_mul(5);

impl Governor {
    /// Pauses the site for the Retry-After, or else for a back-off that doubles with each burst
    /// that had no answer before it. From the third such burst, the longer of the two holds.
    pub(super) fn pause_after_refusal(
        &mut self,
        permit: &SitePermit,
        retry_after: Option<Duration>,
        now: Time,
    ) {
        if let Some(asked) = retry_after {
            self.add_pause(Pause { asked: true, ..pause(permit, asked, WaitReason::Refused, now) });
        }
        if retry_after.is_none() || self.unanswered_bursts > RETRY_AFTER_TRUSTED {
            let backoff = permit.limits.backoff(self.unanswered_bursts);
            self.add_pause(pause(permit, backoff, WaitReason::Refused, now));
        }
    }

    pub(super) fn pause_if_quota_is_spent(&mut self, permit: &SitePermit, now: Time) {
        if let Some(reset) = self.quota.spent_until(now) {
            let length = reset.since(now);
            self.add_pause(Pause { asked: true, ..pause(permit, length, WaitReason::Quota, now) });
        }
    }

    /// Pauses briefly when a test of suspect results begins, and longer after each failed control.
    pub(super) fn pause_for_test(&mut self, permit: &SitePermit, failed_controls: u32, now: Time) {
        let limits = &permit.limits;
        let length = if failed_controls == 0 {
            limits.second_try_wait()
        } else {
            // The test's first pause counts as a step of the back-off only if it was as long.
            let earlier = u32::from(limits.second_try_wait() == limits.first_wait);
            limits.backoff(earlier + failed_controls)
        };
        self.add_pause(pause(permit, length, WaitReason::Failures, now));
    }

    fn add_pause(&mut self, pause: Pause) {
        let now = pause.since;
        self.memory.add_pause(pause, now);
        self.memory_changed = true;
    }
}

fn pause(permit: &SitePermit, mut length: Duration, cause: WaitReason, now: Time) -> Pause {
    if permit.limits.work == Work::Validator {
        length = length.min(LONGEST_VALIDATOR_PAUSE);
    }
    let host = permit.request.host.clone();
    let by_article = permit.limits.work == Work::Articles;
    let cap = permit.limits.cap;
    Pause { since: now, until: now + length, host, asked: false, cause, cap, by_article }
}

/// The refused URL's own wait follows the same rule as the site's, by its own count of refusals.
pub(super) fn retry_of_url(permit: &SitePermit, retry_after: Option<Duration>, now: Time) -> Retry {
    let limits = &permit.limits;
    let refusals = permit.request.refusals + 1;
    let mut wait = retry_after.unwrap_or_default().min(limits.cap);
    if retry_after.is_none() || refusals > RETRY_AFTER_TRUSTED {
        wait = wait.max(limits.backoff(refusals));
    }
    if refusals >= limits.attempts || wait > limits.patience {
        Retry::Never
    } else {
        Retry::At(now + wait)
    }
}
