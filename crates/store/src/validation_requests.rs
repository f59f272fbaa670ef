//! Requests to validate a URL or to discover its feeds, which a node passes to the node that
//! holds the URL's site.

use std::time::Duration;

use mannerly_policy::Site;
use mannerly_policy::nodes::Partitions;
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::{AsRefStr, EnumString};
use url::Url;

use crate::processes::ProcessId;
use crate::sql::{AsJson, id_type, params, text_column};
use crate::{Result, Tx};

id_type!(ValidationRequestId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Question {
    Validate,
    Discover,
    /// Over `http` too, if `https` cannot connect.
    DiscoverOverAnyScheme,
}

text_column!(Question);

const WAITING: &str = "taken_by IS NULL AND answer IS NULL
    AND substr(?1, CAST(partition + 1 AS INTEGER), 1) = '1'";

/// Also removes the requests that have timed out.
pub fn insert(
    tx: &Tx,
    site: &Site,
    question: Question,
    url: &Url,
    timeout: Duration,
) -> Result<ValidationRequestId> {
    let now = tx.backend.now()?;
    tx.execute("DELETE FROM errands WHERE expires_at < ?1", params![now])?;
    tx.one(
        "INSERT INTO errands (partition, question, url, expires_at) VALUES (?1, ?2, ?3, ?4)
         RETURNING id",
        params![site.partition(), question, url, now + timeout],
    )
}

pub fn any_waiting(tx: &Tx, partitions: Partitions) -> Result<bool> {
    tx.one(&format!("SELECT count(*) FROM errands WHERE {WAITING}"), params![partitions])
}

pub fn claim_waiting(
    tx: &Tx,
    partitions: Partitions,
    node: ProcessId,
) -> Result<Vec<(ValidationRequestId, Question, Url)>> {
    let sql =
        format!("UPDATE errands SET taken_by = ?2 WHERE {WAITING} RETURNING id, question, url");
    tx.all(&sql, params![partitions, node])
}

pub fn set_result(tx: &Tx, id: ValidationRequestId, answer: &impl Serialize) -> Result<()> {
    let sql = "UPDATE errands SET answer = ?2, taken_by = NULL WHERE id = ?1";
    tx.execute(sql, params![id, AsJson(answer)])
}

pub fn get_result<T: DeserializeOwned>(tx: &Tx, id: ValidationRequestId) -> Result<Option<T>> {
    let sql = "SELECT answer FROM errands WHERE id = ?1 AND answer IS NOT NULL";
    Ok(tx.optional::<AsJson<T>>(sql, params![id])?.map(|answer| answer.0))
}

pub fn remove(tx: &Tx, id: ValidationRequestId) -> Result<()> {
    tx.execute("DELETE FROM errands WHERE id = ?1", params![id])
}
