use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString, VariantArray};
use utoipa::ToSchema;

/// What became of one URL.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    AsRefStr,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PageStatus {
    Ok,
    Redirect,
    /// 404 or 410: the page does not exist.
    NotFound,
    Failed,
    /// Refused to the end, or never reached: the page may well exist.
    RateLimited,
    /// A bot check answered in its place: the page may well exist.
    Challenged,
    /// Not requested because of robots.txt, an opt-out or the address guard.
    Disallowed,
    /// Not requested because of a limit of the crawl, or a trap.
    Skipped,
    /// Waiting for its turn.
    #[default]
    Pending,
}

impl PageStatus {
    pub const ALL: &[Self] = Self::VARIANTS;
    pub const FAILED_DOWNLOADS: [Self; 4] =
        [Self::NotFound, Self::Failed, Self::RateLimited, Self::Challenged];

    /// For an answer that is neither a refusal nor a bot check.
    pub fn of_answer(http_status: u16) -> Self {
        match http_status {
            200..=299 => Self::Ok,
            300..=399 => Self::Redirect,
            404 | 410 => Self::NotFound,
            _ => Self::Failed,
        }
    }

    /// Whether the crawl learnt anything about the page itself.
    pub fn is_fetched(self) -> bool {
        matches!(self, Self::Ok | Self::Redirect | Self::NotFound | Self::Failed)
    }
}

/// How many pages have each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = PageCounts)]
pub struct Counts {
    pub ok: u64,
    pub redirect: u64,
    pub not_found: u64,
    pub failed: u64,
    pub rate_limited: u64,
    pub challenged: u64,
    pub disallowed: u64,
    pub skipped: u64,
    pub pending: u64,
}

impl Counts {
    pub fn total(&self) -> u64 {
        PageStatus::ALL.iter().map(|&status| self[status]).sum()
    }

    /// The pages that the site kept from the crawl, and that resuming it tries again.
    pub fn out_of_reach(&self) -> u64 {
        self.rate_limited + self.challenged
    }

    /// The pages that count toward the most that a crawl may request.
    pub fn spent(&self) -> u64 {
        let fetched = PageStatus::ALL.iter().filter(|status| status.is_fetched());
        fetched.map(|&status| self[status]).sum::<u64>() + self.out_of_reach()
    }

    pub fn shift(&mut self, pages: u64, from: PageStatus, to: PageStatus) {
        self[from] = self[from].saturating_sub(pages);
        self[to] += pages;
    }
}

macro_rules! field {
    ($status:expr, $($counts:tt)+) => {
        match $status {
            PageStatus::Ok => $($counts)+.ok,
            PageStatus::Redirect => $($counts)+.redirect,
            PageStatus::NotFound => $($counts)+.not_found,
            PageStatus::Failed => $($counts)+.failed,
            PageStatus::RateLimited => $($counts)+.rate_limited,
            PageStatus::Challenged => $($counts)+.challenged,
            PageStatus::Disallowed => $($counts)+.disallowed,
            PageStatus::Skipped => $($counts)+.skipped,
            PageStatus::Pending => $($counts)+.pending,
        }
    };
}

impl Index<PageStatus> for Counts {
    type Output = u64;

    fn index(&self, status: PageStatus) -> &u64 {
        field!(status, &self)
    }
}

impl IndexMut<PageStatus> for Counts {
    fn index_mut(&mut self, status: PageStatus) -> &mut u64 {
        field!(status, &mut self)
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    AsRefStr,
    Display,
    EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CrawlState {
    Queued,
    Running,
    Finished,
    /// The site answered nothing, and some URL was never requested.
    GaveUp,
    Failed,
    /// Its process was stopped or killed.
    Interrupted,
    Cancelled,
}

impl CrawlState {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_404_and_410_mean_that_a_page_does_not_exist() {
        use PageStatus::*;
        let statuses = [204, 299, 300, 399, 400, 404, 410, 503].map(PageStatus::of_answer);
        assert_eq!(statuses, [Ok, Ok, Redirect, Redirect, Failed, NotFound, NotFound, Failed]);
    }

    #[test]
    fn each_status_is_counted_under_its_own_name() {
        for &status in PageStatus::ALL {
            let mut counts = Counts::default();
            counts[status] = 7;
            assert_eq!(serde_json::to_value(counts).unwrap()[status.as_ref()], 7);
        }
    }
}
