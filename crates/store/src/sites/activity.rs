//! What each site saw, summed over buckets of time.

use std::time::Duration;

use mannerly_policy::{HOUR, Rate, SECOND, Site, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

/// How far back a series goes. Each has buckets of its own length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Hour,
    TwoDays,
}

impl Period {
    const ALL: [Self; 2] = [Self::Hour, Self::TwoDays];

    pub const fn length(self) -> Duration {
        match self {
            Self::Hour => HOUR,
            Self::TwoDays => HOUR.saturating_mul(48),
        }
    }

    pub const fn span(self) -> Duration {
        match self {
            Self::Hour => SECOND.saturating_mul(10),
            Self::TwoDays => HOUR,
        }
    }

    fn bucket_of(self, time: Time) -> Time {
        time.floor(self.span())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Bucket {
    pub at: Time,
    pub requests: u64,
    pub refusals: u64,
    pub pauses: u64,
    /// As it last stood.
    pub pace: Option<Rate>,
}

from_row!(Bucket: at, requests, refusals, pauses, pace);

/// Adds what each site saw to the buckets that hold its time.
pub fn add(tx: &Tx, seen: &[(&Site, Bucket)]) -> Result<()> {
    let mut rows = Rows::default();
    for period in Period::ALL {
        for &(site, Bucket { at, requests, refusals, pauses, pace }) in seen {
            let (span, start) = (period.span(), period.bucket_of(at));
            rows.push(params![span, start, site, requests, refusals, pauses, pace]);
        }
    }
    tx.insert_rows(
        "site_activity AS a (span, starts_at, site, requests, refusals, pauses, pace)",
        "ON CONFLICT (span, starts_at, site) DO UPDATE SET
             requests = a.requests + excluded.requests, refusals = a.refusals + excluded.refusals,
             pauses = a.pauses + excluded.pauses, pace = excluded.pace",
        rows,
    )
}

/// The buckets that start after `since`, oldest first. Those without a request are left out.
pub fn series(tx: &Tx, site: &Site, period: Period, since: Time, now: Time) -> Result<Vec<Bucket>> {
    // Naming each start turns a scan of all sites' rows into look-ups.
    tx.all(
        "WITH RECURSIVE starts (at) AS (
             SELECT CAST(?3 AS BIGINT) UNION ALL SELECT at + ?2 FROM starts WHERE at + ?2 <= ?4)
         SELECT starts_at, requests, refusals, pauses, pace FROM site_activity
         WHERE span = ?2 AND site = ?1 AND starts_at IN (SELECT at FROM starts) ORDER BY starts_at",
        params![site, period.span(), period.bucket_of(since) + period.span(), now],
    )
}

/// Removes the oldest buckets that no series reaches, at most `limit` of each length.
pub fn prune(tx: &Tx, now: Time, limit: usize) -> Result<()> {
    for period in Period::ALL {
        tx.execute(
            "DELETE FROM site_activity WHERE (span, starts_at, site) IN (
                 SELECT span, starts_at, site FROM site_activity WHERE span = ?1 AND starts_at < ?2
                 ORDER BY starts_at LIMIT ?3)",
            params![period.span(), now - period.length(), limit],
        )?;
    }
    Ok(())
}
