//! The due feeds of one site, in the order in which they are checked.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::{MINUTE, Site, Time};
use mannerly_store::feeds::{self, Feed, FeedId, due};
use mannerly_store::{Result, Tx};

use crate::Engine;
use crate::feeds::Planner;

/// Ranking takes time in proportion to the feeds, so the more there are, the rarer it is.
const REST_PER_RANKED_FEED: Duration = Duration::from_micros(20);

/// Ids only: rows are read a few at a time, shortly before their turn.
#[derive(Default)]
pub(super) struct Backlog {
    pub ids: VecDeque<FeedId>,
    /// When the first feed that was not ranked falls due.
    next_due: Option<Time>,
    ranked: Option<(Time, usize)>,
}

impl Backlog {
    pub fn of(feed: FeedId) -> Self {
        Self { ids: [feed].into(), ..Self::default() }
    }

    /// The latest go first, relative to their interval, and before them those asked for.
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
    pub fn stale_at(&self, news: bool) -> Option<Time> {
        let (ranked_at, feeds) = self.ranked?;
        let wanted = match self.next_due {
            _ if news => ranked_at,
            Some(due) if self.ids.is_empty() => due,
            due => due?.max(ranked_at + MINUTE),
        };
        let rest = REST_PER_RANKED_FEED.saturating_mul(feeds.try_into().unwrap_or(u32::MAX));
        Some(wanted.max(ranked_at + rest))
    }

    pub fn take(&mut self, most: usize) -> Vec<FeedId> {
        self.ids.drain(..most.min(self.ids.len())).collect()
    }

    /// Takes the feed that lies so far, from 0 to 1, into the backlog.
    pub fn draw(&mut self, at: f64) -> Option<FeedId> {
        self.ids.remove((at * self.ids.len() as f64) as usize)
    }
}

/// Reads those of the feeds that are still due by then. Readers may have lapsed and posts aged
/// since a due time was stored, and a feed that is put off by that gets its new one here.
pub(super) async fn load(
    engine: &Engine,
    site: &Site,
    ids: Vec<FeedId>,
    by: Time,
) -> Result<Vec<Feed>> {
    let is_due = move |feed: &Feed| feed.due.is_some_and(|due| due <= by);
    let site = site.clone();
    let read = move |planner: &Planner| {
        let (mut due, mut put_off) = (Vec::new(), Vec::new());
        for id in ids {
            let Some(mut feed) = feeds::row(planner.tx, id)? else { continue };
            if feed.site == site && is_due(&feed) {
                planner.review(&mut feed)?;
                if is_due(&feed) { due.push(feed) } else { put_off.push(id) }
            }
        }
        Ok((due, put_off))
    };
    let (due, put_off) = engine.read_feeds(read).await?;
    let door = engine.door();
    let is_regrouped = |feed: &Feed| door.sites().of(&feed.url).as_ref() != Some(&feed.site);
    if due.iter().any(|feed| door.check(&feed.url).is_err() || is_regrouped(feed)) {
        // Another process may have removed its opt-out, or grouped its platform, a moment ago.
        engine.site_sync().catch_up().await?;
    }
    if !put_off.is_empty() {
        let save = |planner: &Planner, id| {
            feeds::row(planner.tx, id)?.map_or(Ok(()), |mut feed| planner.save(&mut feed))
        };
        engine
            .write_feeds(move |planner| put_off.into_iter().try_for_each(|id| save(planner, id)))
            .await?;
    }
    Ok(due)
}
