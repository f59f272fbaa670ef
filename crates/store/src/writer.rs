//! Group commit: the writes that arrive during one commit share the next.

use std::collections::BTreeSet;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use crate::processes::{self, ProcessId};
use crate::sql::{Backend, TxMode, transaction};
use crate::{Error, Result, Tx};

pub(crate) struct GroupWriter {
    connection: Mutex<Box<dyn Backend>>,
    queue: Mutex<WriteQueue>,
    pub(crate) commits: watch::Sender<()>,
}

#[derive(Default)]
struct WriteQueue {
    jobs: Vec<(QueuedWrite, oneshot::Sender<Result<()>>)>,
    draining: bool,
}

struct QueuedWrite {
    fence: Option<ProcessId>,
    work: WriteWork,
}

type WriteWork = Box<dyn FnOnce(&Tx) -> Result<()> + Send>;

impl GroupWriter {
    pub(crate) fn new(connection: Box<dyn Backend>) -> Self {
        Self {
            connection: Mutex::new(connection),
            queue: Mutex::default(),
            commits: watch::Sender::new(()),
        }
    }

    pub(crate) async fn write<T: Send + 'static>(
        self: Arc<Self>,
        fence: Option<ProcessId>,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (keep_value, value) = oneshot::channel();
        let work: WriteWork = Box::new(|tx| {
            // The write stands even if its caller no longer waits.
            let _ = keep_value.send(work(tx)?);
            Ok(())
        });
        let (caller, committed) = oneshot::channel();
        let was_draining = {
            let mut queue = self.queue.lock();
            queue.jobs.push((QueuedWrite { fence, work }, caller));
            mem::replace(&mut queue.draining, true)
        };
        if !was_draining {
            // A blocking task rather than a thread: a simulated clock stands still while one runs.
            tokio::task::spawn_blocking(move || self.drain());
        }
        committed.await.map_err(|_| Error::aborted())??;
        value.await.map_err(|_| Error::aborted())
    }

    fn drain(&self) {
        let connection = self.connection.lock();
        loop {
            let (writes, callers): (Vec<_>, Vec<_>) = {
                let mut queue = self.queue.lock();
                if queue.jobs.is_empty() {
                    queue.draining = false;
                    return;
                }
                queue.jobs.drain(..).unzip()
            };
            let results = transaction(&**connection, TxMode::Write, |tx| run_group(tx, writes));
            let results = results.unwrap_or_else(|error| vec![Err(error); callers.len()]);
            self.commits.send_replace(());
            for (caller, result) in callers.into_iter().zip(results) {
                let _ = caller.send(result);
            }
        }
    }
}

/// A write that fails is undone without the rest of its group.
fn run_group(tx: &Tx, writes: Vec<QueuedWrite>) -> Result<Vec<Result<()>>> {
    // No other writer can remove a process before the commit.
    let mut removed = Vec::new();
    for fence in writes.iter().filter_map(|write| write.fence).collect::<BTreeSet<_>>() {
        if !processes::exists(tx, fence)? {
            removed.push(fence);
        }
    }
    let is_alone = writes.len() == 1;
    let mut results = Vec::new();
    for QueuedWrite { fence, work } in writes {
        let run = || catch_unwind(AssertUnwindSafe(|| work(tx))).map_err(|_| Error::aborted())?;
        if fence.is_some_and(|fence| removed.contains(&fence)) {
            results.push(Err(Error::Fenced));
        } else if is_alone {
            run()?;
            results.push(Ok(()));
        } else {
            tx.backend.savepoint("SAVEPOINT job")?;
            let result = run();
            if let Err(error) = &result {
                tx.execute("ROLLBACK TO SAVEPOINT job", &[]).map_err(|_| error.clone())?;
            }
            tx.backend.savepoint("RELEASE SAVEPOINT job")?;
            results.push(result);
        }
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use mannerly_policy::Time;
    use tokio::task::JoinSet;

    use crate::sql::params;
    use crate::testing::TestDatabase;
    use crate::{Error, Store, Tx, processes};

    #[tokio::test]
    async fn a_failed_write_is_undone_and_spares_its_group() {
        let database = TestDatabase::new().await;
        let mut writes = JoinSet::new();
        for number in 0..100_i64 {
            let store = Store::clone(&database);
            writes.spawn(async move {
                let write = store.write(move |tx| {
                    tx.execute("INSERT INTO processes (started_at) VALUES (?1)", params![number])?;
                    match number % 4 {
                        1 => Err(Error::Full),
                        3 => tx.execute("INSERT INTO processes (started_at) VALUES (NULL)", &[]),
                        _ => Ok(()),
                    }
                });
                assert_eq!(write.await.is_ok(), number % 2 == 0);
            });
        }
        writes.join_all().await;

        let sql = "SELECT started_at FROM processes ORDER BY started_at";
        let stored: Vec<i64> = database.read(|tx| tx.all(sql, params![])).await.unwrap();
        assert_eq!(stored, (0..100).step_by(2).collect::<Vec<_>>());
    }

    #[tokio::test]
    async fn the_write_of_a_removed_process_is_refused_and_spares_its_group() {
        let database = TestDatabase::new().await;
        let join = |tx: &Tx| processes::join(tx, Time::UNIX_EPOCH);
        let removed = database.write(join).await.unwrap();
        let alive = database.write(join).await.unwrap();
        database.write(move |tx| processes::remove(tx, removed)).await.unwrap();

        let stores = [removed, alive, removed, alive].map(|process| database.fenced(process));
        let results = join_all(stores.iter().map(|store| store.write(join))).await;
        assert!(matches!(results[..], [Err(Error::Fenced), Ok(_), Err(Error::Fenced), Ok(_)]));
        let count = database.read(|tx| tx.one("SELECT count(*) FROM processes", &[]));
        assert_eq!(count.await.ok(), Some(3_u64));
    }
}
