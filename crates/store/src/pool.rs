//! Connections for reads, which run beside the writer and each other.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::sql::{Backend, TxMode, transaction};
use crate::{Location, Result, Tx, backend};

const CONNECTIONS: usize = 4;

pub(crate) struct ReadPool {
    pub(crate) location: Location,
    idle: Mutex<Vec<Box<dyn Backend>>>,
    permits: Arc<Semaphore>,
}

impl ReadPool {
    pub(crate) fn new(location: Location) -> Self {
        Self { location, idle: Mutex::default(), permits: Arc::new(Semaphore::new(CONNECTIONS)) }
    }

    pub(crate) async fn read<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.permits.clone().acquire_owned().await;
        backend::blocking(move || {
            let _permit = permit;
            let idle = self.idle.lock().pop();
            let connection = match idle {
                Some(connection) => connection,
                None => backend::connect(&self.location)?,
            };
            // A connection that failed is not used again.
            let value = transaction(&*connection, TxMode::Read, work)?;
            self.idle.lock().push(connection);
            Ok(value)
        })
        .await
    }
}
