//! Statistics of one feed.

use mannerly_policy::{DAY, Time};

use super::FeedId;
use crate::checks::CheckOutcome;
use crate::sql::{from_row, params};
use crate::{Result, Tx};

/// The logged checks that had one outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutcomeSum {
    pub outcome: CheckOutcome,
    pub checks: u64,
    pub bytes: u64,
    pub saved_bytes: u64,
}

from_row!(OutcomeSum: outcome, checks, bytes, saved_bytes);

pub fn outcomes(tx: &Tx, feed: FeedId) -> Result<Vec<OutcomeSum>> {
    tx.all(
        "SELECT outcome, count(*), CAST(sum(bytes) AS BIGINT), CAST(sum(saved_bytes) AS BIGINT)
         FROM checks WHERE feed_id = ?1 GROUP BY outcome ORDER BY 2 DESC, 1",
        params![feed],
    )
}

/// The days that had posts, counted from `start`, and how many each had.
pub fn posts_by_day(tx: &Tx, feed: FeedId, start: Time) -> Result<Vec<(u64, u64)>> {
    tx.all(
        "SELECT (posted_at - ?2) / ?3, count(*) FROM entry_marks
         WHERE feed_id = ?1 AND posted_at >= ?2 GROUP BY 1",
        params![feed, start, DAY],
    )
}
