//! This process as the database knows it: the owner of claims on feeds and crawls.

use std::sync::Arc;

use mannerly_fetch::Clock;
use mannerly_store::processes::{self, ProcessId};
use mannerly_store::{Result, Store};
use tokio::sync::OnceCell;

use crate::clock::undo_future;

#[derive(Clone)]
pub(crate) struct Process {
    store: Store,
    clock: Clock,
    id: Arc<OnceCell<ProcessId>>,
}

impl Process {
    /// With a node's store, the process is that node.
    pub(crate) fn new(store: Store, clock: Clock) -> Self {
        Self { id: Arc::new(OnceCell::new_with(store.fence())), store, clock }
    }

    /// Registers the process at the first call. A command that only reads never does.
    pub(crate) async fn id(&self) -> Result<ProcessId> {
        let register = async || {
            let now = self.clock.now();
            undo_future(&self.store, self.clock).await?;
            self.store.write(move |tx| processes::join(tx, now)).await
        };
        self.id.get_or_try_init(register).await.copied()
    }

    pub(crate) async fn free_own_claims(&self) -> Result<()> {
        let Some(&id) = self.id.get() else { return Ok(()) };
        self.store.write(move |tx| processes::leave(tx, id)).await
    }

    /// Frees the claims of processes that were killed.
    pub(crate) async fn free_dead_claims(&self) -> Result<()> {
        let ended = self.store.read(processes::ended).await?;
        if ended.is_empty() {
            return Ok(());
        }
        self.store.write(|tx| ended.into_iter().try_for_each(|id| processes::remove(tx, id))).await
    }
}
