//! Group commit: the writes that arrive during one commit share the next.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use crate::processes::{self, ProcessId};
use crate::sql::{Backend, TxMode, transaction};
use crate::{Error, Result, Tx};

/// After this long a transaction takes no further write, so that other processes get their turn.
const GROUP_TIME: Duration = Duration::from_millis(50);

pub(crate) struct GroupWriter {
    connection: Mutex<Box<dyn Backend>>,
    queue: Mutex<WriteQueue>,
    pub(crate) commits: watch::Sender<()>,
}

#[derive(Default)]
struct WriteQueue {
    jobs: VecDeque<QueuedWrite>,
    draining: bool,
}

struct QueuedWrite {
    fence: Option<ProcessId>,
    work: WriteWork,
    caller: Caller,
}

type Caller = oneshot::Sender<Result<()>>;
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
            queue.jobs.push_back(QueuedWrite { fence, work, caller });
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
            let mut group = {
                let mut queue = self.queue.lock();
                if queue.jobs.is_empty() {
                    queue.draining = false;
                    return;
                }
                mem::take(&mut queue.jobs)
            };
            while !group.is_empty() {
                self.commit_some(&**connection, &mut group);
            }
        }
    }

    /// Takes as many writes as one transaction has time for, and tells their callers the results.
    fn commit_some(&self, connection: &dyn Backend, group: &mut VecDeque<QueuedWrite>) {
        let mut results = Vec::new();
        let committed =
            transaction(connection, TxMode::Write, |tx| run_group(tx, group, &mut results));
        if let Err(error) = committed {
            let callers = results.drain(..).map(|(caller, _)| caller);
            let callers: Vec<_> =
                callers.chain(group.drain(..).map(|write| write.caller)).collect();
            results.extend(callers.into_iter().map(|caller| (caller, Err(error.clone()))));
        }
        if results.iter().any(|(_, result)| result.is_err()) {
            // If this fails too, the next failed write tries again.
            let _ = transaction(connection, TxMode::Read, processes::release_unregistered);
        }
        self.commits.send_replace(());
        for (caller, result) in results {
            let _ = caller.send(result);
        }
    }
}

/// A write that fails is undone without the rest of its group.
fn run_group(
    tx: &Tx,
    group: &mut VecDeque<QueuedWrite>,
    results: &mut Vec<(Caller, Result<()>)>,
) -> Result<()> {
    let started = Instant::now();
    let mut removed = Vec::new();
    for fence in group.iter().filter_map(|write| write.fence).collect::<BTreeSet<_>>() {
        if !processes::exists(tx, fence)? {
            removed.push(fence);
        }
    }
    let is_alone = group.len() == 1;
    while let Some(QueuedWrite { fence, work, caller }) = group.pop_front() {
        let run = || catch_unwind(AssertUnwindSafe(|| work(tx))).map_err(|_| Error::aborted())?;
        // The outer error is one that ends the transaction.
        let result = if fence.is_some_and(|fence| removed.contains(&fence)) {
            Ok(Err(Error::Fenced))
        } else if is_alone {
            run().map(Ok)
        } else {
            in_savepoint(tx, run)
        };
        results.push((caller, result.clone().flatten()));
        let _ = result?;
        if started.elapsed() >= GROUP_TIME {
            break;
        }
    }
    Ok(())
}

fn in_savepoint(tx: &Tx, run: impl FnOnce() -> Result<()>) -> Result<Result<()>> {
    tx.execute("SAVEPOINT job", &[])?;
    let result = run().and(tx.backend.flush());
    if let Err(error) = &result {
        tx.execute_and_count("ROLLBACK TO SAVEPOINT job", &[]).map_err(|_| error.clone())?;
    }
    tx.execute("RELEASE SAVEPOINT job", &[])?;
    Ok(result)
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
