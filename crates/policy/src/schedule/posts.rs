use super::ScheduleRules;
use crate::Time;

/// The posts of a feed, summed up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Posts {
    /// How many lie within [`ScheduleRules::post_window`].
    pub recent: u32,
    pub last: Option<Time>,
    /// When the oldest recent post leaves the window, and the posts must be counted again.
    pub stale_at: Option<Time>,
}

impl Posts {
    pub fn add(&mut self, posted: Time, rules: &ScheduleRules, now: Time) {
        self.last = self.last.max(Some(posted));
        let leaves = posted + rules.post_window;
        if now < leaves {
            self.recent = self.recent.saturating_add(1);
            self.stale_at = Some(self.stale_at.map_or(leaves, |stale_at| stale_at.min(leaves)));
        }
    }

    pub fn is_stale(&self, now: Time) -> bool {
        self.stale_at.is_some_and(|stale_at| stale_at <= now)
    }
}

/// When an entry that is first seen `now` counts as posted. The undated entries of a feed's first
/// fetch may be of any age, and do not count.
pub fn post_time(date: Option<Time>, first_fetch: bool, now: Time) -> Option<Time> {
    match date {
        Some(date) => Some(date.min(now)),
        None => (!first_fetch).then_some(now),
    }
}
