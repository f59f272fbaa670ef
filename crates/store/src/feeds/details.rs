//! What each feed's last whole document said of the feed.

use std::collections::HashMap;

use mannerly_formats::feed::FeedDetails;

use crate::ids::FeedId;
use crate::sql::{Rows, json_column, params};
use crate::{Result, Tx};

json_column!(FeedDetails);

/// No feed may come twice. Details that have not changed cost no write.
pub fn set_all<'a>(
    tx: &Tx,
    of_feeds: impl IntoIterator<Item = (FeedId, &'a FeedDetails)>,
) -> Result<()> {
    let mut rows = Rows::default();
    for (feed, details) in of_feeds {
        rows.push(params![feed, details]);
    }
    let on_conflict = "ON CONFLICT (feed_id) DO UPDATE SET details = excluded.details
        WHERE feed_details.details <> excluded.details";
    tx.insert_rows("feed_details (feed_id, details)", on_conflict, rows)
}

/// Feeds that have not been read yet are left out.
pub fn of_all(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
) -> Result<HashMap<FeedId, FeedDetails>> {
    let sql = "SELECT feed_id, details FROM batch CROSS JOIN feed_details WHERE feed_id = wanted";
    let found = tx.all_for_rows::<(FeedId, FeedDetails)>("wanted", sql, Rows::of(feeds))?;
    Ok(found.into_iter().collect())
}

pub fn remove(tx: &Tx, feed: FeedId) -> Result<()> {
    tx.execute("DELETE FROM feed_details WHERE feed_id = ?1", params![feed])
}
