//! Drives a connection on whichever thread waits for it.

use std::time::Duration;
use std::{io, thread};

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::TaskTracker;

/// How long to wait for the Terminate message to be written.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(100);

pub(super) struct BlockingRuntime {
    /// Taken at the drop.
    runtime: Option<Runtime>,
    connection: TaskTracker,
}

impl BlockingRuntime {
    pub(super) fn new() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime: Some(runtime), connection: TaskTracker::new() })
    }

    /// To be called within [`Self::block_on`].
    pub(super) fn spawn(&self, connection: impl Future<Output: Send> + Send + 'static) {
        self.connection.spawn(connection);
    }

    pub(super) fn block_on<T>(
        &self,
        timeout: Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.runtime.as_ref()?.block_on(async { tokio::time::timeout(timeout, work).await.ok() })
    }
}

/// A server counts a connection that ends without a Terminate message as abandoned, and logs it.
impl Drop for BlockingRuntime {
    fn drop(&mut self) {
        self.connection.close();
        // The last handle on a store is dropped in async code, which may not block on a runtime.
        thread::scope(|scope| {
            let close = || self.block_on(CLOSE_TIMEOUT, self.connection.wait());
            _ = thread::Builder::new().spawn_scoped(scope, close);
        });
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
