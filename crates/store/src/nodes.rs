//! The nodes, and their leases on the partitions of the sites.

use std::time::Duration;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use crate::processes::{self, ProcessId};
use crate::sql::{ToValue, Value, ValueKind, from_row, params};
use crate::{Result, Tx};

/// A `1` or `0` for each partition, which SQL can look into.
impl ToValue for Partitions {
    const KIND: ValueKind = ValueKind::Text;

    fn to_value(&self) -> Value<'_> {
        let digit = |number| if self.contains(number) { '1' } else { '0' };
        Value::Text((0..Site::PARTITIONS).map(digit).collect())
    }
}

/// A process that runs `serve`.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Node {
    /// A node gets a new one after it has been out of touch with the database.
    pub id: ProcessId,
    /// Where it listens.
    pub url: Url,
    pub version: String,
    pub started_at: Time,
    /// It is handing its sites over, to stop.
    pub leaving: bool,
    /// When it loses its sites, unless it is heard from. Null on SQLite.
    pub lease_expires: Option<Time>,
    /// How many of the 256 parts of the sites it holds.
    pub partitions: u16,
}

from_row!(Node: id, url, version, started_at, leaving, lease_expires, partitions);

/// Oldest first.
pub fn list(tx: &Tx) -> Result<Vec<Node>> {
    tx.all(
        "SELECT process, url, version, started_at, leaving, expires_at,
             (SELECT count(*) FROM leases WHERE node = process)
         FROM nodes ORDER BY process",
        params![],
    )
}

/// Without a `lease`, the node lasts for as long as its [`Store`](crate::Store) is open.
pub fn join(tx: &Tx, url: &Url, started_at: Time, lease: Option<Duration>) -> Result<ProcessId> {
    let id = processes::join(tx, started_at)?;
    tx.execute(
        "INSERT INTO nodes (process, url, version, started_at, leaving) VALUES (?1, ?2, ?3, ?4, 0)",
        params![id, url, env!("CARGO_PKG_VERSION"), started_at],
    )?;
    renew(tx, id, lease, false)?;
    Ok(id)
}

/// Gives a node's new id whatever partitions its old one still has, and frees that one's claims.
pub fn transfer_leases(tx: &Tx, old: ProcessId, new: ProcessId) -> Result<()> {
    tx.execute("UPDATE leases SET node = ?2 WHERE node = ?1", params![old, new])?;
    processes::leave(tx, old)
}

pub fn renew(tx: &Tx, node: ProcessId, lease: Option<Duration>, leaving: bool) -> Result<()> {
    let now = tx.backend.now()?;
    let sql = "UPDATE nodes SET expires_at = ?2, leaving = ?3 WHERE process = ?1";
    tx.execute(sql, params![node, lease.map(|lease| now + lease), leaving])
}

pub fn has_any_expired(tx: &Tx) -> Result<bool> {
    tx.one("SELECT count(*) FROM nodes WHERE expires_at < ?1", params![tx.backend.now()?])
}

/// Removes the nodes whose leases have run out, with their claims, and returns them. One that is
/// in the middle of a write is left until that has ended, or the server has ended it.
pub fn evict_expired(tx: &Tx) -> Result<Vec<ProcessId>> {
    let unless_writing = if tx.has_row_locks() { "FOR UPDATE SKIP LOCKED" } else { "" };
    let sql = format!(
        "DELETE FROM processes WHERE id IN (
             SELECT id FROM processes JOIN nodes ON process = id WHERE expires_at < ?1 {unless_writing})
         RETURNING id"
    );
    tx.all(&sql, params![tx.backend.now()?])
}

/// The partitions that `node` holds, and those that are free.
pub fn held_and_free(tx: &Tx, node: ProcessId) -> Result<(Partitions, Partitions)> {
    let leases: Vec<(u16, ProcessId)> = tx.all("SELECT partition, node FROM leases", params![])?;
    let held = leases.iter().filter(|&&(_, holder)| holder == node);
    let taken = leases.iter().map(|&(partition, _)| partition).collect();
    Ok((held.map(|&(partition, _)| partition).collect(), Partitions::ALL.without(taken)))
}

/// The partitions must be free.
pub fn take(tx: &Tx, node: ProcessId, partitions: Partitions) -> Result<()> {
    let sql = "INSERT INTO leases (partition, node) VALUES (?1, ?2)";
    for number in partitions.iter() {
        tx.execute(sql, params![number, node])?;
    }
    Ok(())
}

pub fn release(tx: &Tx, node: ProcessId, partitions: Partitions) -> Result<()> {
    let sql = "DELETE FROM leases WHERE partition = ?1 AND node = ?2";
    for number in partitions.iter() {
        tx.execute(sql, params![number, node])?;
    }
    Ok(())
}

/// The partitions in which `node` has work under way.
pub fn busy_partitions(tx: &Tx, node: ProcessId) -> Result<Partitions> {
    let sql = "SELECT partition FROM feed_sites WHERE claimed_by = ?1
               UNION SELECT partition FROM errands WHERE taken_by = ?1
               UNION SELECT partition FROM crawls WHERE process = ?1";
    Ok(tx.all::<u16>(sql, params![node])?.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use mannerly_policy::HOUR;

    use super::*;
    use crate::feeds::sites;
    use crate::testing::TestDatabase;
    use crate::{Error, Store};

    async fn node(store: &Store, lease: Duration, partitions: &[u16]) -> ProcessId {
        let url = "http://node.example".parse().unwrap();
        let partitions = partitions.iter().copied().collect();
        let joined = store.write(move |tx| {
            let id = join(tx, &url, Time::UNIX_EPOCH, Some(lease))?;
            take(tx, id, partitions)?;
            Ok(id)
        });
        joined.await.unwrap()
    }

    #[tokio::test]
    async fn an_expired_node_loses_its_partitions_and_its_writes_are_refused() {
        let database = TestDatabase::new().await;
        let silent = node(&database, Duration::ZERO, &[1, 2]).await;
        let live = node(&database, HOUR, &[3]).await;
        tokio::time::sleep(Duration::from_millis(5)).await;
        assert_eq!(database.write(evict_expired).await.unwrap(), [silent]);

        let (late, timely) = (database.fenced(silent), database.fenced(live));
        let (late, timely) = tokio::join!(
            late.write(move |tx| take(tx, live, Partitions::from_iter([1]))),
            timely.write(move |tx| take(tx, live, Partitions::from_iter([2]))),
        );
        assert!(matches!((late, timely), (Err(Error::Fenced), Ok(()))));
        let (held, free) = database.read(move |tx| held_and_free(tx, live)).await.unwrap();
        assert_eq!((held, free.count()), (Partitions::from_iter([2, 3]), 254));
    }

    #[tokio::test]
    async fn a_partition_is_busy_while_the_node_has_a_claim_in_it() {
        let database = TestDatabase::new().await;
        let id = node(&database, HOUR, &[]).await;
        let site = Site::from_stored("example.com");
        let only_its_own = Partitions::from_iter([site.partition()]);
        let seen = database.write(move |tx| {
            sites::mark_due(tx, [(&site, Time::UNIX_EPOCH)])?;
            sites::claim(tx, id, std::slice::from_ref(&site))?;
            let claimed = busy_partitions(tx, id)?;
            let release = sites::Release { not_before: Time::MIN, was_prompt: None };
            sites::release(tx, id, &[(&site, release)].into())?;
            Ok((claimed, busy_partitions(tx, id)?))
        });
        assert_eq!(seen.await.unwrap(), (only_its_own, Partitions::NONE));
    }

    #[tokio::test]
    async fn a_lease_outlasts_its_connection() {
        let database = TestDatabase::new().await;
        let other = Store::open(database.location().clone()).await.unwrap();
        let command = other.write(|tx| processes::join(tx, Time::UNIX_EPOCH)).await.unwrap();
        let leased = node(&other, HOUR, &[]).await;
        other.write(move |tx| tx.backend.release_process_lock(leased)).await.unwrap();
        other.write(move |tx| tx.backend.release_process_lock(command)).await.unwrap();
        assert_eq!(database.read(processes::ended).await.unwrap(), [command]);
    }
}
