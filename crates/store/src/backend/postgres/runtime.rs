//! Drives a connection on whichever thread waits for it.

use std::time::Duration;
use std::{io, thread};

use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

/// Enough to write one message. Only a server that has stopped answering takes it all.
const GOODBYE: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    /// Taken at the drop.
    runtime: Option<Runtime>,
    connection: TaskTracker,
}

impl Driver {
    pub(super) fn new() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime: Some(runtime), connection: TaskTracker::new() })
    }

    /// To be called within [`Self::wait`].
    pub(super) fn carry(&self, connection: impl Future<Output: Send> + Send + 'static) {
        self.connection.spawn(connection);
    }

    pub(super) fn wait<T>(&self, patience: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.runtime.as_ref()?.block_on(async { timeout(patience, work).await.ok() })
    }
}

/// A server counts a connection that ends without a word as abandoned, and logs it.
impl Drop for Driver {
    fn drop(&mut self) {
        self.connection.close();
        // The last handle on a store is dropped in async code, which may not block on a runtime.
        thread::scope(|scope| {
            let goodbye = || self.wait(GOODBYE, self.connection.wait());
            _ = thread::Builder::new().spawn_scoped(scope, goodbye);
        });
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
