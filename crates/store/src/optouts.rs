//! Domains that get no request of any kind.

use mannerly_policy::Time;
use serde::Serialize;
use utoipa::ToSchema;

use crate::sites::next_revision;
use crate::sql::{from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct OptOut {
    /// Its subdomains are opted out with it.
    pub domain: String,
    pub since: Time,
}

from_row!(OptOut: domain, since);

/// A domain that is there already keeps its date.
pub fn add(tx: &Tx, domain: &str, now: Time) -> Result<OptOut> {
    next_revision(tx, "optouts")?;
    tx.one(
        "INSERT INTO optouts (domain, since) VALUES (?1, ?2)
         ON CONFLICT (domain) DO UPDATE SET since = optouts.since RETURNING domain, since",
        params![domain, now],
    )
}

pub fn remove(tx: &Tx, domain: &str) -> Result<Option<OptOut>> {
    next_revision(tx, "optouts")?;
    tx.optional("DELETE FROM optouts WHERE domain = ?1 RETURNING domain, since", params![domain])
}

pub fn contains(tx: &Tx, domain: &str) -> Result<bool> {
    let sql = "SELECT since FROM optouts WHERE domain = ?1";
    Ok(tx.optional::<Time>(sql, params![domain])?.is_some())
}

pub fn list(tx: &Tx, after: &str, limit: usize) -> Result<Vec<OptOut>> {
    tx.all(
        "SELECT domain, since FROM optouts WHERE domain > ?1 ORDER BY domain LIMIT ?2",
        params![after, limit],
    )
}
