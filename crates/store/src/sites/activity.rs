//! What each site saw, summed over buckets of time.

use std::time::Duration;

use mannerly_policy::{HOUR, Rate, SECOND, Site, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sql::{from_row, params};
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

/// Adds to each bucket that holds the time `seen.at`.
pub fn add(tx: &Tx, site: &Site, seen: Bucket) -> Result<()> {
    for period in Period::ALL {
        let Bucket { at, requests, refusals, pauses, pace } = seen;
        tx.execute(
            "INSERT INTO site_activity (span, starts_at, site, requests, refusals, pauses, pace)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (span, starts_at, site) DO UPDATE SET
                 requests = site_activity.requests + ?4, refusals = site_activity.refusals + ?5,
                 pauses = site_activity.pauses + ?6, pace = ?7",
            params![period.span(), period.bucket_of(at), site, requests, refusals, pauses, pace],
        )?;
    }
    Ok(())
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

pub fn prune(tx: &Tx, now: Time) -> Result<()> {
    for period in Period::ALL {
        tx.execute(
            "DELETE FROM site_activity WHERE span = ?1 AND starts_at < ?2",
            params![period.span(), now - period.length()],
        )?;
    }
    Ok(())
}
