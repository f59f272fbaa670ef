use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::pending_writes::PendingWrites;
use crate::pool::ConnectionPool;
use crate::processes::{self, ProcessId};
use crate::sql::TxMode;
use crate::writer::GroupWriter;
use crate::{Error, Location, Result, Tx, backend, migrations, restores};

const READ_CONNECTIONS: usize = 4;
const OWN_WRITE_CONNECTIONS: usize = 3;
/// As long as any other write waits for a lock.
const YIELDING_PATIENCE: Duration = Duration::from_secs(20);
const TOUCH_WRITER_EVERY: Duration = Duration::from_secs(2);

/// A handle on one database. Clones share its connections.
///
/// Every write happens whole or not at all, and returns once it is on disk. Dropping its future may
/// not take it back. On SQLite all kinds of write are [`Store::write`].
#[derive(Clone)]
pub struct Store {
    connections: Arc<Connections>,
    fence: Option<ProcessId>,
}

struct Connections {
    location: Location,
    reads: Arc<ConnectionPool>,
    writer: Arc<GroupWriter>,
    own_writes: Arc<ConnectionPool>,
    lease_writes: Arc<ConnectionPool>,
    pending_writes: PendingWrites,
    writer_touched: Mutex<Instant>,
}

impl Store {
    /// Creates the database if there is none, and brings its schema up to date.
    pub async fn open(location: Location) -> Result<Self> {
        backend::blocking(move || {
            let connection = backend::connect(&location)?;
            migrations::migrate(&*connection, &location)?;
            restores::notice(&*connection, &location)?;
            let connections = Connections {
                reads: ConnectionPool::new(&location, READ_CONNECTIONS),
                writer: Arc::new(GroupWriter::new(connection)),
                own_writes: ConnectionPool::new(&location, OWN_WRITE_CONNECTIONS),
                lease_writes: ConnectionPool::new(&location, 1),
                pending_writes: PendingWrites::default(),
                writer_touched: Mutex::new(Instant::now()),
                location,
            };
            Ok(Self { connections: Arc::new(connections), fence: None })
        })
        .await
    }

    pub fn location(&self) -> &Location {
        &self.connections.location
    }

    /// A handle whose writes are refused once `process` has been removed.
    pub fn fenced(&self, process: ProcessId) -> Self {
        Self { fence: Some(process), ..self.clone() }
    }

    pub fn fence(&self) -> Option<ProcessId> {
        self.fence
    }

    /// Runs `work` on one snapshot of the database.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.connections.reads.run(TxMode::Read, work).await
    }

    /// Runs `work` in single file with the other writes of this kind, in all processes. So it may
    /// act on what it has read: that no feed has a URL yet, say.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _pending = self.connections.pending_writes.add();
        self.connections.writer.clone().write(self.fence, work).await
    }

    /// Runs `work` beside all other writes. It is for rows that are the caller's alone, such as
    /// the pages of its crawl, and must take no position in a log.
    pub async fn write_own<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.keep_process_lock();
        self.write_on(&self.connections.own_writes, TxMode::OwnWrite, work).await
    }

    /// Runs `work` beside all other writes, on rows that they may change too, such as feeds. If it
    /// has to wait for one, it is undone and run again. So it may lock rows in any order: in a
    /// deadlock it gives way, as a rule long before the server would fail either write.
    pub async fn write_yielding<T: Send + 'static>(
        &self,
        work: impl Fn(&Tx) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.keep_process_lock();
        let _pending = self.connections.pending_writes.add();
        let (work, started) = (Arc::new(work), Instant::now());
        loop {
            let (pool, work) = (&self.connections.own_writes, work.clone());
            match self.write_on(pool, TxMode::YieldingWrite, move |tx| work(tx)).await {
                Err(Error::Locked) if started.elapsed() < YIELDING_PATIENCE => {}
                result => return result,
            }
        }
    }

    /// As [`Store::write_own`], on a connection that does nothing else.
    pub async fn write_lease<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write_on(&self.connections.lease_writes, TxMode::OwnWrite, work).await
    }

    /// The lock that shows a command to be alive is on the writer's connection, which a long crawl
    /// has no use for. An empty write keeps that from being closed as idle, or opens it again.
    fn keep_process_lock(&self) {
        if self.fence.is_some() || !self.location().is_shared() {
            return;
        }
        let mut touched = self.connections.writer_touched.lock();
        if touched.elapsed() >= TOUCH_WRITER_EVERY {
            *touched = Instant::now();
            tokio::spawn(self.connections.writer.clone().write(None, |_| Ok(())));
        }
    }

    async fn write_on<T: Send + 'static>(
        &self,
        pool: &Arc<ConnectionPool>,
        mode: TxMode,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !self.location().is_shared() {
            return self.write(work).await;
        }
        let _pending = self.connections.pending_writes.add();
        let fence = self.fence;
        let fenced_work = move |tx: &Tx| match fence {
            Some(process) if !processes::exists(tx, process)? => Err(Error::Fenced),
            _ => work(tx),
        };
        let value = pool.run(mode, fenced_work).await?;
        self.connections.writer.commits.send_replace(());
        Ok(value)
    }

    /// For how long the oldest write of this process that has not ended has been under way.
    pub fn longest_pending_write(&self) -> Duration {
        self.connections.pending_writes.longest_wait()
    }

    /// Changes after each commit of this process. Those of other processes must be polled for.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.connections.writer.commits.subscribe()
    }
}
