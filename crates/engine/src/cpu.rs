use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{panic, thread};

use tokio::sync::Semaphore;

/// Runs work that keeps a core busy, such as parsing, away from the threads that do I/O.
#[derive(Clone)]
pub(crate) struct CpuPool {
    cores: Arc<Semaphore>,
}

impl CpuPool {
    pub(crate) fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // A huge feed takes one turn for many seconds, so even a single core offers two.
        Self { cores: Arc::new(Semaphore::new(cores.max(2))) }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let _core = self.cores.acquire().await;
        match tokio::task::spawn_blocking(work).await {
            Ok(done) => done,
            Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
            // The runtime is shutting down, and is about to drop this task too.
            Err(_) => std::future::pending().await,
        }
    }
}
