use crate::sql::params;
use crate::{Result, Tx};

/// How many changes there have been. A change commits together with its count, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Revisions {
    pub sites: u64,
    pub optouts: u64,
}

pub fn revisions(tx: &Tx) -> Result<Revisions> {
    let (sites, optouts) = tx.one::<(Option<u64>, Option<u64>)>(
        "SELECT (SELECT revision FROM revisions WHERE topic = 'sites'),
                (SELECT revision FROM revisions WHERE topic = 'optouts')",
        params![],
    )?;
    Ok(Revisions { sites: sites.unwrap_or(0), optouts: optouts.unwrap_or(0) })
}

pub(crate) fn next_revision(tx: &Tx, topic: &str) -> Result<u64> {
    tx.one(
        "INSERT INTO revisions (topic, revision) VALUES (?1, 1)
         ON CONFLICT (topic) DO UPDATE SET revision = revisions.revision + 1 RETURNING revision",
        params![topic],
    )
}
