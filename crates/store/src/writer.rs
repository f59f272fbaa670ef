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
    jobs: Vec<Box<dyn QueuedWrite>>,
    draining: bool,
}

/// A [`Write`], whatever its closure and result.
trait QueuedWrite: Send {
    fn fence(&self) -> Option<ProcessId>;
    fn refuse(&mut self);
    fn run(&mut self, tx: &Tx) -> Result<()>;
    fn reply(self: Box<Self>, commit: &Result<()>);
}

struct Write<F, T> {
    fence: Option<ProcessId>,
    work: Option<F>,
    result: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Tx) -> Result<T> + Send, T: Send> QueuedWrite for Write<F, T> {
    fn fence(&self) -> Option<ProcessId> {
        self.fence
    }

    fn refuse(&mut self) {
        self.work = None;
        self.result = Some(Err(Error::Fenced));
    }

    fn run(&mut self, tx: &Tx) -> Result<()> {
        let Some(work) = self.work.take() else { return Ok(()) };
        let result =
            catch_unwind(AssertUnwindSafe(|| work(tx))).unwrap_or_else(|_| Err(Error::aborted()));
        match self.result.insert(result) {
            Ok(_) => Ok(()),
            Err(error) => Err(error.clone()),
        }
    }

    fn reply(self: Box<Self>, commit: &Result<()>) {
        let result = commit.clone().and(self.result.unwrap_or_else(|| Err(Error::aborted())));
        // The write stands even if its caller no longer waits.
        let _ = self.caller.send(result);
    }
}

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
        let (caller, reply) = oneshot::channel();
        let was_draining = {
            let mut queue = self.queue.lock();
            queue.jobs.push(Box::new(Write { fence, work: Some(work), result: None, caller }));
            mem::replace(&mut queue.draining, true)
        };
        if !was_draining {
            // A blocking task rather than a thread: a simulated clock stands still while one runs.
            tokio::task::spawn_blocking(move || self.drain());
        }
        reply.await.unwrap_or_else(|_| Err(Error::aborted()))
    }

    fn drain(&self) {
        let connection = self.connection.lock();
        while let Some(mut jobs) = self.next_group() {
            let commit = transaction(&**connection, TxMode::Write, |tx| {
                refuse_fenced(tx, &mut jobs)?;
                if let [only] = &mut *jobs {
                    return only.run(tx);
                }
                for job in &mut jobs {
                    run_in_savepoint(tx, &mut **job)?;
                }
                Ok(())
            });
            self.commits.send_replace(());
            for job in jobs {
                job.reply(&commit);
            }
        }
    }

    fn next_group(&self) -> Option<Vec<Box<dyn QueuedWrite>>> {
        let mut queue = self.queue.lock();
        queue.draining = !queue.jobs.is_empty();
        if queue.draining { Some(mem::take(&mut queue.jobs)) } else { None }
    }
}

/// Refuses the writes of removed processes. No other writer can remove one before the commit.
fn refuse_fenced(tx: &Tx, jobs: &mut [Box<dyn QueuedWrite>]) -> Result<()> {
    let fences: BTreeSet<_> = jobs.iter().filter_map(|job| job.fence()).collect();
    for fence in fences {
        if !processes::exists(tx, fence)? {
            for job in jobs.iter_mut().filter(|job| job.fence() == Some(fence)) {
                job.refuse();
            }
        }
    }
    Ok(())
}

/// A job that fails is undone without the rest of its group.
fn run_in_savepoint(tx: &Tx, job: &mut dyn QueuedWrite) -> Result<()> {
    tx.backend.savepoint("SAVEPOINT job")?;
    if let Err(error) = job.run(tx) {
        tx.backend.rollback("ROLLBACK TO SAVEPOINT job").map_err(|_| error)?;
    }
    tx.backend.savepoint("RELEASE SAVEPOINT job")
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinSet;

    use crate::sql::params;
    use crate::testing::TestDatabase;
    use crate::{Error, Store};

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
}
