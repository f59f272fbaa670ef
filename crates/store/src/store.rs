use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use crate::processes::ProcessId;
use crate::sql::{Backend, TxMode, transaction};
use crate::writer::GroupWriter;
use crate::{Location, Result, Tx, backend, migrations};

const READ_CONNECTIONS: usize = 4;

/// A handle on one database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pool: Arc<ReadPool>,
    writer: Arc<GroupWriter>,
    fence: Option<ProcessId>,
}

/// Connections for reads, which run beside the writer and each other.
struct ReadPool {
    location: Location,
    idle: Mutex<Vec<Box<dyn Backend>>>,
    permits: Arc<Semaphore>,
}

impl Store {
    /// Creates the database if there is none, and brings its schema up to date.
    pub async fn open(location: Location) -> Result<Self> {
        backend::blocking(move || {
            let connection = backend::connect(&location)?;
            migrations::migrate(&*connection, &location)?;
            let permits = Arc::new(Semaphore::new(READ_CONNECTIONS));
            let pool = Arc::new(ReadPool { location, idle: Mutex::default(), permits });
            let writer = Arc::new(GroupWriter::new(connection));
            Ok(Self { pool, writer, fence: None })
        })
        .await
    }

    pub fn location(&self) -> &Location {
        &self.pool.location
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
        let pool = self.pool.clone();
        let permit = pool.permits.clone().acquire_owned().await;
        backend::blocking(move || {
            let _permit = permit;
            let idle = pool.idle.lock().pop();
            let connection = match idle {
                Some(connection) => connection,
                None => backend::connect(&pool.location)?,
            };
            // A connection that failed is not used again.
            let value = transaction(&*connection, TxMode::Read, work)?;
            pool.idle.lock().push(connection);
            Ok(value)
        })
        .await
    }

    /// Runs `work` whole or not at all, with no other write beside it, and returns once it is on
    /// disk. Dropping the future after its first poll does not take the write back.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.clone().write(self.fence, work).await
    }

    /// Changes after each commit of this process. Those of other processes must be polled for.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.writer.commits.subscribe()
    }
}
