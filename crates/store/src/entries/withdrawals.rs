//! Entries that their publisher has taken back ([RFC 6721](https://www.rfc-editor.org/rfc/rfc6721)).

use std::collections::HashSet;

use mannerly_policy::Time;

use crate::ids::EntryId;
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// Each entry comes with the time of its withdrawal, or `None` if it stands again.
pub fn set_all(tx: &Tx, entries: &[(EntryId, Option<Time>)]) -> Result<()> {
    let mut rows = Rows::default();
    for (entry, withdrawn) in entries {
        rows.push(params![entry, withdrawn]);
    }
    tx.update_rows("entries", "id", "withdrawn_at", rows)
}

/// Those of the entries that are withdrawn.
pub fn among(tx: &Tx, entries: impl IntoIterator<Item = EntryId>) -> Result<HashSet<EntryId>> {
    let sql =
        "SELECT id FROM batch CROSS JOIN entries WHERE id = wanted AND withdrawn_at IS NOT NULL";
    Ok(tx.all_for_rows("wanted", sql, Rows::of(entries))?.into_iter().collect())
}

/// Those of the entries that have been listed again after a withdrawal.
pub fn restored_among(
    tx: &Tx,
    entries: impl IntoIterator<Item = EntryId>,
) -> Result<HashSet<EntryId>> {
    let sql = "SELECT entry_id FROM batch CROSS JOIN entry_changes
               WHERE entry_id = wanted AND kind = 'restored'";
    Ok(tx.all_for_rows("wanted", sql, Rows::of(entries))?.into_iter().collect())
}
