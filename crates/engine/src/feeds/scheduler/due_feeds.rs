//! The due feeds of one site, in the order in which they are checked.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::{MINUTE, Site, Time};
use mannerly_store::feeds::FeedId;
use mannerly_store::feeds::due::{self, DueFeed};
use mannerly_store::{Result, Tx};

/// Ranking takes time in proportion to the feeds, so the more there are, the rarer it is.
const GAP_PER_RANKED_FEED: Duration = Duration::from_micros(20);

/// Ids only: rows are read a few at a time, shortly before their turn.
#[derive(Default)]
pub(super) struct DueFeeds {
    pub ids: VecDeque<FeedId>,
    /// When the first feed that was not ranked falls due.
    next_due: Option<Time>,
    ranked: Option<(Time, usize)>,
}

impl DueFeeds {
    pub fn of(feeds: &[FeedId]) -> Self {
        Self { ids: feeds.to_vec().into(), ..Self::default() }
    }

    /// For each site, the feeds that are due by that time.
    pub fn of_sites(tx: &Tx, sites: &[(Site, Time)]) -> Result<Vec<Self>> {
        let due = due::of_sites(tx, sites)?;
        let later = due::next(tx, sites.iter().map(|(site, by)| (site, *by)))?;
        let rank = |((site, by), feeds): (&(Site, Time), _)| {
            Self::rank(feeds, *by, later.get(site).copied())
        };
        Ok(sites.iter().zip(due).map(rank).collect())
    }

    /// Requested checks go first, and then the most overdue, relative to their interval.
    fn rank(mut feeds: Vec<DueFeed>, by: Time, next_due: Option<Time>) -> Self {
        let lateness = |feed: &DueFeed| match feed.interval {
            Some(interval) => by.since(feed.due).div_duration_f64(interval),
            None => f64::INFINITY,
        };
        feeds.sort_by(|a, b| lateness(b).total_cmp(&lateness(a)));
        let ids = feeds.iter().map(|feed| feed.id).collect();
        Self { ids, next_due, ranked: Some((by, feeds.len())) }
    }

    /// The time by which the ranked feeds were due.
    pub fn ranked_by(&self) -> Option<Time> {
        self.ranked.map(|(by, _)| by)
    }

    /// When to rank again, given whether a feed has been brought forward.
    pub fn stale_at(&self, schedule_changed: bool) -> Option<Time> {
        let (ranked_at, feeds) = self.ranked?;
        let wanted = if schedule_changed {
            ranked_at
        } else if self.ids.is_empty() {
            self.next_due?
        } else {
            self.next_due?.max(ranked_at + MINUTE)
        };
        let gap = GAP_PER_RANKED_FEED.saturating_mul(feeds.try_into().unwrap_or(u32::MAX));
        Some(wanted.max(ranked_at + gap))
    }

    pub fn take(&mut self, most: usize) -> Vec<FeedId> {
        self.ids.drain(..most.min(self.ids.len())).collect()
    }

    /// Takes the feed that lies so far, from 0 to 1, into the list.
    pub fn draw(&mut self, at: f64) -> Option<FeedId> {
        self.ids.remove((at * self.ids.len() as f64) as usize)
    }
}
