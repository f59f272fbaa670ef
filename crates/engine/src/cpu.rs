//! Runs work that keeps a core busy, such as parsing, away from the threads that do I/O.
//!
//! A thread goes straight on to the next job. To wake another for each would cost two context
//! switches, and leave its caches cold.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Clones share its threads.
#[derive(Clone)]
pub(crate) struct CpuPool {
    most_threads: usize,
    queue: Arc<Mutex<JobQueue>>,
}

#[derive(Default)]
struct JobQueue {
    jobs: VecDeque<Job>,
    threads: usize,
}

type Job = Box<dyn FnOnce() + Send>;

impl CpuPool {
    pub(crate) fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // A huge feed takes one turn for many seconds, so even a single core offers two.
        Self { most_threads: cores.max(2), queue: Arc::default() }
    }

    /// If the future is dropped before its turn, `work` is left out.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (caller, outcome) = oneshot::channel();
        self.push(Box::new(move || {
            if !caller.is_closed() {
                let _ = caller.send(catch_unwind(AssertUnwindSafe(work)));
            }
        }));
        match outcome.await.expect("a job is kept until it has run") {
            Ok(done) => done,
            Err(panic) => resume_unwind(panic),
        }
    }

    fn push(&self, job: Job) {
        let mut queue = self.queue.lock();
        queue.jobs.push_back(job);
        if queue.threads < self.most_threads {
            queue.threads += 1;
            drop(queue);
            let pool = self.clone();
            // A blocking task rather than a thread: a simulated clock stands still while one runs.
            tokio::task::spawn_blocking(move || {
                while let Some(job) = pool.next_job() {
                    job();
                }
            });
        }
    }

    /// After `None`, the thread no longer counts.
    fn next_job(&self) -> Option<Job> {
        let mut queue = self.queue.lock();
        let job = queue.jobs.pop_front();
        queue.threads -= usize::from(job.is_none());
        job
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    fn one_thread() -> CpuPool {
        CpuPool { most_threads: 1, ..CpuPool::new() }
    }

    #[tokio::test]
    async fn a_job_that_panics_fails_alone() {
        let pool = one_thread();
        let failing = AssertUnwindSafe(pool.run(|| panic!("a bug"))).catch_unwind();
        let (failed, next) = tokio::join!(failing, pool.run(|| 7));
        assert!(failed.is_err());
        assert_eq!(next, 7);
    }

    #[tokio::test]
    async fn a_job_that_is_dropped_before_its_turn_is_left_out() {
        let pool = one_thread();
        let ((release, held), (report, reports)) = (mpsc::channel(), mpsc::channel());
        tokio::join!(biased; pool.run(move || held.recv().unwrap()), async {
            assert!(pool.run(move || report.send(())).now_or_never().is_none());
            release.send(()).unwrap();
        });
        pool.run(|| ()).await;
        assert!(reports.try_recv().is_err());
    }
}
