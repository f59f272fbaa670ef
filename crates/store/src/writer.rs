//! Group commit: the writes that arrive during one commit share the next.

use std::collections::BTreeSet;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use crate::processes::{self, ProcessId};
use crate::sql::{Access, Connection, transaction};
use crate::{Error, Result, Tx};

pub(crate) struct Writer {
    connection: Mutex<Box<dyn Connection>>,
    queue: Mutex<Queue>,
    pub(crate) commits: watch::Sender<()>,
}

#[derive(Default)]
struct Queue {
    jobs: Vec<Box<dyn Job>>,
    draining: bool,
}

trait Job: Send {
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

impl<F: FnOnce(&Tx) -> Result<T> + Send, T: Send> Job for Write<F, T> {
    fn fence(&self) -> Option<ProcessId> {
        self.fence
    }

    fn refuse(&mut self) {
        (self.work, self.result) = (None, Some(Err(Error::Fenced)));
    }

    fn run(&mut self, tx: &Tx) -> Result<()> {
        let Some(work) = self.work.take() else { return Ok(()) };
        let result =
            catch_unwind(AssertUnwindSafe(|| work(tx))).unwrap_or_else(|_| Err(Error::aborted()));
        self.result.insert(result).as_ref().map(drop).map_err(Error::clone)
    }

    fn reply(self: Box<Self>, commit: &Result<()>) {
        let result = commit.clone().and(self.result.unwrap_or_else(|| Err(Error::aborted())));
        // The write stands even if its caller no longer waits.
        let _ = self.caller.send(result);
    }
}

impl Writer {
    pub(crate) fn new(connection: Box<dyn Connection>) -> Self {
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
            let commit = transaction(&**connection, Access::Write, |tx| {
                refuse_fenced(tx, &mut jobs)?;
                match &mut *jobs {
                    [only] => only.run(tx),
                    jobs => jobs.iter_mut().try_for_each(|job| run_apart(tx, &mut **job)),
                }
            });
            self.commits.send_replace(());
            jobs.into_iter().for_each(|job| job.reply(&commit));
        }
    }

    fn next_group(&self) -> Option<Vec<Box<dyn Job>>> {
        let mut queue = self.queue.lock();
        queue.draining = !queue.jobs.is_empty();
        queue.draining.then(|| mem::take(&mut queue.jobs))
    }
}

/// One look serves the whole group, since no other writer can act before it commits.
fn refuse_fenced(tx: &Tx, jobs: &mut [Box<dyn Job>]) -> Result<()> {
    let fences: BTreeSet<_> = jobs.iter().filter_map(|job| job.fence()).collect();
    for fence in fences {
        if !processes::exists(tx, fence)? {
            jobs.iter_mut().filter(|job| job.fence() == Some(fence)).for_each(|job| job.refuse());
        }
    }
    Ok(())
}

/// A job that fails is undone without the rest of its group.
fn run_apart(tx: &Tx, job: &mut dyn Job) -> Result<()> {
    tx.0.mark("SAVEPOINT job")?;
    if let Err(error) = job.run(tx) {
        tx.0.rollback("ROLLBACK TO SAVEPOINT job").map_err(|_| error)?;
    }
    tx.0.mark("RELEASE SAVEPOINT job")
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
                        _ => Ok(0),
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
