//! Many tasks' small reads or writes, done as few large ones.
//!
//! Nothing waits for a batch to fill: what arrives while one runs shares the next. So the farther
//! away the database is, the larger they get.

use std::collections::VecDeque;
use std::mem;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mannerly_store::{Error, Result};
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Runs one batch at a time. Clones share its queue.
pub(crate) struct Batcher<Item, Output>(Arc<BatchQueue<Item, Output>>);

/// Gives an output for each item, in their order.
type RunBatch<Item, Output> =
    Box<dyn Fn(Vec<Item>) -> BoxFuture<'static, Result<Vec<Output>>> + Send + Sync>;

struct BatchQueue<Item, Output> {
    run: RunBatch<Item, Output>,
    most_rows: usize,
    state: Mutex<QueueState<Item, Output>>,
}

struct QueueState<Item, Output> {
    waiting: VecDeque<Submitted<Item, Output>>,
    is_draining: bool,
}

struct Submitted<Item, Output> {
    item: Item,
    rows: usize,
    caller: oneshot::Sender<Result<Output>>,
}

impl<Item, Output> Clone for Batcher<Item, Output> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Item: Send + 'static, Output: Send + 'static> Batcher<Item, Output> {
    /// A batch takes no further item once it has `most_rows`.
    pub(crate) fn new<F: Future<Output = Result<Vec<Output>>> + Send + 'static>(
        most_rows: usize,
        run: impl Fn(Vec<Item>) -> F + Send + Sync + 'static,
    ) -> Self {
        let run: RunBatch<_, _> = Box::new(move |items| Box::pin(run(items)));
        let state = Mutex::new(QueueState { waiting: VecDeque::new(), is_draining: false });
        Self(Arc::new(BatchQueue { run, most_rows, state }))
    }

    /// `rows` is how much work the item is. If the future is dropped before the item's batch has
    /// begun, it is left out.
    pub(crate) async fn submit(&self, item: Item, rows: usize) -> Result<Output> {
        let (caller, output) = oneshot::channel();
        let was_draining = {
            let mut state = self.0.state.lock();
            state.waiting.push_back(Submitted { item, rows, caller });
            mem::replace(&mut state.is_draining, true)
        };
        if !was_draining {
            tokio::spawn(self.0.clone().drain());
        }
        output.await.unwrap_or_else(|_| Err(aborted()))
    }
}

fn aborted() -> Error {
    Error::Other("the batch was aborted".to_owned())
}

impl<Item, Output> BatchQueue<Item, Output> {
    async fn drain(self: Arc<Self>) {
        while let Some(batch) = self.next_batch() {
            let (items, callers): (Vec<_>, Vec<_>) =
                batch.into_iter().map(|one| (one.item, one.caller)).unzip();
            // A panic must not end the draining, or all later items would wait for good.
            let ran = AssertUnwindSafe((self.run)(items)).catch_unwind().await;
            match ran.unwrap_or_else(|_| Err(aborted())) {
                Ok(outputs) => {
                    for (caller, output) in callers.into_iter().zip(outputs) {
                        let _ = caller.send(Ok(output));
                    }
                }
                Err(error) => {
                    for caller in callers {
                        let _ = caller.send(Err(error.clone()));
                    }
                }
            }
        }
    }

    fn next_batch(&self) -> Option<Vec<Submitted<Item, Output>>> {
        let mut state = self.state.lock();
        let (mut batch, mut rows) = (Vec::new(), 0);
        while rows < self.most_rows
            && let Some(next) = state.waiting.pop_front()
        {
            if !next.caller.is_closed() {
                rows += next.rows;
                batch.push(next);
            }
        }
        state.is_draining = !batch.is_empty();
        if batch.is_empty() { None } else { Some(batch) }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use mannerly_policy::SECOND;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn items_that_arrive_during_a_batch_share_the_next_up_to_its_size() {
        let batcher = Batcher::new(4, async |items: Vec<u32>| {
            tokio::time::sleep(SECOND).await;
            Ok(items.iter().map(|&item| (item, items.len())).collect())
        });
        let submit = async |item| {
            tokio::time::sleep(SECOND / 10 * item).await;
            batcher.submit(item, 1).await.unwrap()
        };
        let outputs = join_all((0..7).map(submit)).await;
        assert_eq!(outputs, [(0, 1), (1, 4), (2, 4), (3, 4), (4, 4), (5, 2), (6, 2)]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_batch_that_panics_fails_alone() {
        let batcher = Batcher::new(1, async |items: Vec<u32>| Ok(vec![6 / items[0]]));
        assert!(batcher.submit(0, 1).await.is_err());
        let next = tokio::time::timeout(SECOND, batcher.submit(2, 1));
        assert_eq!(next.await.unwrap().unwrap(), 3);
    }
}
