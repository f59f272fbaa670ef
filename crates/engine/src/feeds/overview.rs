//! What is late, failing or paused now.

use std::time::Duration;

use mannerly_policy::{MINUTE, Site, Time};
use mannerly_store::feeds::search::{FeedCondition, LateSite, count_failing, late_sites};
use mannerly_store::{Result, sites};

use super::{FeedSearch, FeedTransaction, FeedView, search};

/// A pause is among the last changes to its site's memory.
const SITES_LOOKED_AT: usize = 5000;

#[derive(Debug)]
pub struct Overview {
    pub has_feeds: bool,
    /// The most overdue first.
    pub late: Vec<LateSite>,
    pub failing_count: u64,
    /// The newest few.
    pub failing: Vec<FeedView>,
    /// Each with the end of its pause, the longest first.
    pub paused: Vec<(Site, Time)>,
}

impl Overview {
    /// Feeds are counted up to here.
    pub const MOST: u64 = 10_000;
    /// A feed is late when it has been due for this long.
    pub const LATE_AFTER: Duration = MINUTE;
}

pub(super) fn read(tx: &FeedTransaction, most_failing: usize) -> Result<Overview> {
    let mut paused: Vec<_> = sites::last_changed(tx, SITES_LOOKED_AT)?
        .into_iter()
        .filter_map(|stored| Some((stored.site, stored.memory.paused_until(tx.now)?)))
        .collect();
    paused.sort_by_key(|&(_, until)| std::cmp::Reverse(until));
    let failing = FeedSearch { condition: FeedCondition::Failing, ..FeedSearch::default() };
    Ok(Overview {
        has_feeds: !search::find(tx, &FeedSearch::default(), 1)?.feeds.is_empty(),
        late: late_sites(tx, tx.now - Overview::LATE_AFTER, Overview::MOST)?,
        failing_count: count_failing(tx, Overview::MOST)?,
        failing: search::find(tx, &failing, most_failing)?.feeds,
        paused,
    })
}
