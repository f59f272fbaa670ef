use std::sync::Arc;

use tokio::sync::watch;

use crate::pool::ReadPool;
use crate::processes::ProcessId;
use crate::writer::GroupWriter;
use crate::{Location, Result, Tx, backend, migrations};

/// A handle on one database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pool: Arc<ReadPool>,
    writer: Arc<GroupWriter>,
    fence: Option<ProcessId>,
}

impl Store {
    /// Creates the database if there is none, and brings its schema up to date.
    pub async fn open(location: Location) -> Result<Self> {
        backend::blocking(move || {
            let connection = backend::connect(&location)?;
            migrations::migrate(&*connection, &location)?;
            let pool = Arc::new(ReadPool::new(location));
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
        self.pool.clone().read(work).await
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
