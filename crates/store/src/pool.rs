//! Connections for reads, which run beside the writer and each other.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::sql::{Access, Connection, transaction};
use crate::{Location, Result, Tx, backend};

const READERS: usize = 4;

pub(crate) struct Pool {
    pub(crate) location: Location,
    idle: Mutex<Vec<Box<dyn Connection>>>,
    turns: Arc<Semaphore>,
}

impl Pool {
    pub(crate) fn new(location: Location) -> Self {
        Self { location, idle: Mutex::default(), turns: Arc::new(Semaphore::new(READERS)) }
    }

    pub(crate) async fn read<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.turns.clone().acquire_owned().await;
        backend::blocking(move || {
            let _turn = turn;
            let idle = self.idle.lock().pop();
            let connection = idle.map_or_else(|| backend::connect(&self.location), Ok)?;
            // A connection that failed is not used again.
            let value = transaction(&*connection, Access::Read, work)?;
            self.idle.lock().push(connection);
            Ok(value)
        })
        .await
    }
}
