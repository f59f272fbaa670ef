//! Connections that each run one transaction at a time, beside all others.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::sql::{Backend, TxMode, transaction};
use crate::{Error, Location, Result, Tx, backend};

/// Connections are opened when they are first needed.
pub(crate) struct ConnectionPool {
    location: Location,
    idle: Mutex<Vec<Box<dyn Backend>>>,
    permits: Arc<Semaphore>,
}

impl ConnectionPool {
    pub(crate) fn new(location: &Location, size: usize) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(size));
        Arc::new(Self { location: location.clone(), idle: Mutex::default(), permits })
    }

    pub(crate) async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        mode: TxMode,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.clone();
        let permit = pool.permits.clone().acquire_owned().await;
        backend::blocking(move || {
            let _permit = permit;
            let idle = pool.idle.lock().pop();
            let connection = match idle {
                Some(connection) => connection,
                None => backend::connect(&pool.location)?,
            };
            let result = transaction(&*connection, mode, work);
            // After any other error, the connection itself may be at fault.
            if matches!(result, Ok(_) | Err(Error::Locked)) {
                pool.idle.lock().push(connection);
            }
            result
        })
        .await
    }
}
