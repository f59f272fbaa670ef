//! The processes at work on this database.
//!
//! Each holds a lock that the system releases when it dies, so the claims of a killed process
//! fall free without a timeout.

use mannerly_policy::Time;

pub use crate::ids::ProcessId;
use crate::sql::params;
use crate::{Result, Tx};

/// Registers this process for as long as its [`Store`](crate::Store) is open.
pub fn join(tx: &Tx, now: Time) -> Result<ProcessId> {
    let id = tx.one("INSERT INTO processes (started_at) VALUES (?1) RETURNING id", params![now])?;
    tx.backend.hold_process_lock(id)?;
    Ok(id)
}

pub(crate) fn exists(tx: &Tx, id: ProcessId) -> Result<bool> {
    tx.one("SELECT count(*) FROM processes WHERE id = ?1", params![id])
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

/// Frees every claim of a process.
pub fn remove(tx: &Tx, id: ProcessId) -> Result<()> {
    tx.execute("DELETE FROM processes WHERE id = ?1", params![id])?;
    tx.backend.release_process_lock(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;
    use crate::testing::TestDatabase;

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
