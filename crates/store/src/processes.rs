//! The processes at work on this database.
//!
//! Each holds a lock that the system releases when it dies, so the claims of a killed process
//! fall free without a timeout.

use mannerly_policy::Time;

pub use crate::ids::ProcessId;
use crate::sql::params;
use crate::{Result, Tx, crawls};

/// Registers this process for as long as its [`Store`](crate::Store) is open.
pub fn join(tx: &Tx, now: Time) -> Result<ProcessId> {
    let id = tx.one("INSERT INTO processes (started_at) VALUES (?1) RETURNING id", params![now])?;
    tx.backend.hold_process_lock(id)?;
    Ok(id)
}

/// If so, a write can rely on it: the process cannot be removed before that write ends.
pub(crate) fn exists(tx: &Tx, id: ProcessId) -> Result<bool> {
    let locking = if tx.has_row_locks() { "FOR KEY SHARE" } else { "" };
    let sql = format!("SELECT id FROM processes WHERE id = ?1 {locking}");
    Ok(tx.optional::<ProcessId>(&sql, params![id])?.is_some())
}

/// Lets go of the locks that were taken in a write that was undone. SQLite gives their ids out again.
pub(crate) fn release_unregistered(tx: &Tx) -> Result<()> {
    for id in tx.backend.process_locks() {
        if !exists(tx, id)? {
            tx.backend.release_process_lock(id)?;
        }
    }
    Ok(())
}

/// The registered processes that have ended. A node with a lease is judged by that alone: it may
/// have lost only its connection, and still be making requests.
pub fn ended(tx: &Tx) -> Result<Vec<ProcessId>> {
    let mut ended = Vec::new();
    let unleased = "SELECT id FROM processes
                    WHERE id NOT IN (SELECT process FROM nodes WHERE expires_at IS NOT NULL)";
    for id in tx.all(unleased, params![])? {
        if !tx.backend.is_process_lock_held(id)? {
            ended.push(id);
        }
    }
    Ok(ended)
}

/// As [`remove`], for a process that is alive: what it was parsing or crawling has killed nothing.
/// It may have been removed already.
pub fn leave(tx: &Tx, id: ProcessId) -> Result<()> {
    if tx.has_row_locks() {
        // Its writes in flight lock this row and then their crawl's, so this must do the same.
        tx.optional::<ProcessId>("SELECT id FROM processes WHERE id = ?1 FOR UPDATE", params![id])?;
    }
    crawls::interrupt_all(tx, id)?;
    tx.execute("DELETE FROM parse_markers WHERE process = ?1", params![id])?;
    remove(tx, id)
}

/// Frees every claim of a process.
pub fn remove(tx: &Tx, id: ProcessId) -> Result<()> {
    tx.execute("DELETE FROM processes WHERE id = ?1", params![id])?;
    tx.backend.release_process_lock(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestDatabase;
    use crate::{Error, Store};

    #[tokio::test]
    async fn a_join_that_was_undone_keeps_no_process_from_joining() {
        let database = TestDatabase::new().await;
        let other = Store::open(database.location().clone()).await.unwrap();
        for next in [&*database, &other] {
            let undone =
                database.write(|tx| join(tx, Time::UNIX_EPOCH).and(Err::<(), _>(Error::Full)));
            assert!(matches!(undone.await, Err(Error::Full)));
            next.write(|tx| join(tx, Time::UNIX_EPOCH)).await.unwrap();
        }
        assert_eq!(database.read(ended).await.unwrap(), []);
    }

    #[tokio::test]
    async fn a_process_counts_as_ended_once_its_store_is_closed() {
        let database = TestDatabase::new().await;
        let other = Store::open(database.location().clone()).await.unwrap();
        let id = other.write(|tx| join(tx, Time::UNIX_EPOCH)).await.unwrap();
        assert_eq!(database.read(ended).await.unwrap(), []);

        drop(other);
        // The writer's thread lets go of the connection a moment after its reply.
        let closed = async { while database.read(ended).await.unwrap() != [id] {} };
        tokio::time::timeout(mannerly_policy::MINUTE, closed).await.unwrap();
    }
}
