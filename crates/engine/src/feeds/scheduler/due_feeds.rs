//! The due feeds of one site, in the order in which they are checked.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::{MINUTE, Site, Time};
use mannerly_store::feeds::{FeedId, due};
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
    pub fn of(feed: FeedId) -> Self {
        Self { ids: [feed].into(), ..Self::default() }
    }

    /// Requested checks go first, and then the most overdue, relative to their interval.
    pub fn rank(tx: &Tx, site: &Site, by: Time) -> Result<Self> {
        let mut ranked = Vec::new();
        due::each(tx, site, by, |(id, due, interval)| {
            let late = |interval| by.since(due).div_duration_f64(interval);
            ranked.push((interval.map_or(f64::INFINITY, late), id));
        })?;
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Ok(Self {
            ranked: Some((by, ranked.len())),
            ids: ranked.into_iter().map(|(_, id)| id).collect(),
            next_due: due::next(tx, site, by)?,
        })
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
