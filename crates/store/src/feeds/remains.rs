//! Removing, step by step, the entries and checks that an erasure has left.

use super::FeedId;
use crate::entries::{EntryId, LogPosition};
use crate::sql::{Dialect, FromRow, Rows, params};
use crate::{Result, Tx};

const FEEDS_PER_STEP: usize = 100;
const ROWS_PER_STEP: usize = 500;

pub fn exist(tx: &Tx) -> Result<bool> {
    Ok(tx.optional::<FeedId>("SELECT feed_id FROM erasures LIMIT 1", &[])?.is_some())
}

/// Takes one step. Any number of processes may do so at once.
pub fn remove_some(tx: &Tx) -> Result<()> {
    let sql = "SELECT feed_id, left_by FROM erasures ORDER BY feed_id LIMIT ?1";
    let erasures: Vec<(FeedId, Option<LogPosition>)> = tx.all(sql, params![FEEDS_PER_STEP])?;
    match erasures.iter().find_map(|&(feed, left_by)| Some((feed, left_by?))) {
        Some((feed, left_by)) => remove_past(tx, feed, left_by),
        None => remove_of_erased(tx, &Vec::from_iter(erasures.iter().map(|&(feed, _)| feed))),
    }
}

fn remove_of_erased(tx: &Tx, feeds: &[FeedId]) -> Result<()> {
    let entries = some_rows(tx, "entry_marks", feeds)?;
    let checks: Vec<i64> = some_rows(tx, "checks", feeds)?;
    remove_entries(tx, &entries)?;
    delete(tx, "checks", "id", Rows::of(&checks))?;
    if entries.len().max(checks.len()) < ROWS_PER_STEP {
        delete(tx, "erasures", "feed_id", Rows::of(feeds))?;
    }
    Ok(())
}

/// The ids of one step's rows.
fn some_rows<T: FromRow>(tx: &Tx, table: &str, feeds: &[FeedId]) -> Result<Vec<T>> {
    let of_one_feed =
        |feed| format!("SELECT id FROM {table} WHERE feed_id = {feed} LIMIT {ROWS_PER_STEP}");
    if tx.dialect() == Dialect::Postgres {
        let sql = format!(
            "SELECT id FROM batch CROSS JOIN LATERAL ({}) AS found LIMIT {ROWS_PER_STEP}",
            of_one_feed("wanted")
        );
        return tx.all_for_rows("wanted", &sql, Rows::of(feeds));
    }
    let mut ids = Vec::new();
    for feed in feeds {
        ids.extend(tx.all::<T>(&of_one_feed("?1"), params![feed])?);
        if ids.len() >= ROWS_PER_STEP {
            break;
        }
    }
    Ok(ids)
}

/// For a feed that stays.
fn remove_past(tx: &Tx, feed: FeedId, left_by: LogPosition) -> Result<()> {
    // This locks the feed, and has a check that is under way compare its document again.
    tx.execute("UPDATE feeds SET version = version + 1 WHERE id = ?1", params![feed])?;
    let sql = "SELECT entry_id FROM withheld_entries
               WHERE feed_id = ?1 AND listed_at IS NULL AND moved_at <= ?2 LIMIT ?3";
    let entries = tx.all(sql, params![feed, left_by, ROWS_PER_STEP])?;
    remove_entries(tx, &entries)?;
    if entries.len() < ROWS_PER_STEP {
        let sql = "DELETE FROM erasures WHERE feed_id = ?1 AND left_by = ?2";
        tx.execute(sql, params![feed, left_by])?;
    }
    Ok(())
}

fn remove_entries(tx: &Tx, ids: &[EntryId]) -> Result<()> {
    // The hashes know the feed, which the index of earlier entries begins with.
    let sql = match tx.dialect() {
        Dialect::Sqlite => {
            "DELETE FROM entry_twins WHERE (earlier_feed_id, earlier_id) = (
                 SELECT feed_id, id FROM entry_marks WHERE id = (SELECT wanted FROM batch))"
        }
        Dialect::Postgres => {
            "DELETE FROM entry_twins USING batch WHERE earlier_id = wanted
                 AND earlier_feed_id = (SELECT feed_id FROM entry_marks WHERE id = wanted)"
        }
    };
    tx.execute_for_rows("wanted", sql, Rows::of(ids))?;
    for (table, column) in [
        ("entry_twins", "entry_id"),
        ("withheld_entries", "entry_id"),
        ("entry_changes", "entry_id"),
        ("entries", "id"),
        ("entry_marks", "id"),
    ] {
        delete(tx, table, column, Rows::of(ids))?;
    }
    Ok(())
}

fn delete(tx: &Tx, table: &str, column: &str, values: Rows) -> Result<()> {
    let wanted = match tx.dialect() {
        Dialect::Sqlite => "(SELECT wanted FROM batch)",
        Dialect::Postgres => "ANY (ARRAY (SELECT wanted FROM batch))",
    };
    tx.execute_for_rows("wanted", &format!("DELETE FROM {table} WHERE {column} = {wanted}"), values)
}
