//! Entries that their publisher has taken back ([RFC 6721](https://www.rfc-editor.org/rfc/rfc6721)).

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
