//! The log of each feed's checks.

use mannerly_policy::{Note, Time};
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};
use utoipa::ToSchema;

use crate::feeds::FeedId;
use crate::sql::{Rows, from_row, params, text_column};
use crate::{Result, Tx};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, AsRefStr, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = CheckOutcome)]
pub enum CheckOutcome {
    /// An entry was new or edited, or the feed was read for the first time.
    Updated,
    /// The feed was sent again, with nothing new in it.
    Unchanged,
    /// The server answered 304.
    NotModified,
    /// A WebSub hub brought the document.
    Pushed,
    Failed,
    RateLimited,
    /// Not requested, because of an opt-out or the address guard.
    Disallowed,
}

text_column!(CheckOutcome);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub at: Time,
    pub outcome: CheckOutcome,
    pub http_status: Option<u16>,
    /// Null for a push.
    pub route: Option<String>,
    pub new_entries: u32,
    /// Posts may have been missed: the document shares none with the last one, and its older pages
    /// did not close the gap.
    pub possible_gap: bool,
    pub error: Option<Note>,
    /// The size of the body, after decompression.
    pub bytes: u64,
    /// For a 304, the size of the body that did not have to be sent.
    pub saved_bytes: u64,
}

impl Check {
    pub fn new(at: Time, outcome: CheckOutcome) -> Self {
        Self {
            at,
            outcome,
            http_status: None,
            route: None,
            new_entries: 0,
            possible_gap: false,
            error: None,
            bytes: 0,
            saved_bytes: 0,
        }
    }
}

from_row!(Check: at, outcome, http_status, route, new_entries, possible_gap, error, bytes,
    saved_bytes);

pub fn insert_all<'a>(
    tx: &Tx,
    checks: impl IntoIterator<Item = (FeedId, &'a Check)>,
) -> Result<()> {
    let mut rows = Rows::default();
    for (feed, check) in checks {
        rows.push(params![
            feed,
            check.at,
            check.outcome,
            check.http_status,
            check.route,
            check.new_entries,
            check.possible_gap,
            check.error,
            check.bytes,
            check.saved_bytes,
        ]);
    }
    let into = "checks (feed_id, at, outcome, http_status, route, new_entries, possible_gap, error,
                    bytes, saved_bytes)";
    tx.insert_rows(into, "", rows)
}

/// Newest first.
pub fn since(tx: &Tx, feed: FeedId, since: Time) -> Result<Vec<Check>> {
    tx.all(
        "SELECT at, outcome, http_status, route, new_entries, possible_gap, error, bytes, saved_bytes
         FROM checks WHERE feed_id = ?1 AND at >= ?2 ORDER BY at DESC, id DESC",
        params![feed, since],
    )
}

pub fn remove_failed(tx: &Tx, feed: FeedId) -> Result<()> {
    tx.execute("DELETE FROM checks WHERE feed_id = ?1 AND error IS NOT NULL", params![feed])
}
