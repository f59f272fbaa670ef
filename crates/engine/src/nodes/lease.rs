//! The time for which a node works under one id.

use std::convert::Infallible;
use std::future::pending;

use mannerly_policy::Note;
use mannerly_policy::nodes::{Lease, Partitions};
use mannerly_store::nodes;
use mannerly_store::processes::ProcessId;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::beat::{Beat, Standing};
use crate::{Engine, Error, Result};

pub(super) struct Term {
    engine: Engine,
    id: ProcessId,
    lease: Option<Lease>,
    began: Instant,
    senior: CancellationToken,
}

impl Term {
    pub(super) fn new(engine: Engine, id: ProcessId) -> Self {
        let lease = engine.lease();
        Self { engine, id, lease, began: Instant::now(), senior: CancellationToken::new() }
    }

    /// Waits until every node that came before this one has gone.
    pub(super) async fn until_senior(&self) {
        self.senior.cancelled().await;
    }

    /// Keeps the lease, and the door in step with it, until that fails.
    pub(super) async fn keep(&self, stop: &CancellationToken) -> Result<Infallible> {
        let Some(lease) = self.lease else {
            self.open(self.beat(Partitions::NONE, false).await?.share);
            return pending().await;
        };
        let mut deadline = self.began + lease.usable();
        let (mut taken, mut surplus) = (Partitions::NONE, Partitions::NONE);
        loop {
            let (asked, leaving) = (Instant::now(), stop.is_cancelled());
            let renewal = async { self.beat(self.vacated(surplus).await?, leaving).await };
            let standing = before(deadline, renewal).await?;
            deadline = asked + lease.usable();

            // A partition that was just taken opens with the next beat, once we have read the
            // pauses that its last owner left.
            let fresh = standing.share.without(taken);
            self.open(standing.share.without(fresh));
            self.engine.door().tenancy().set_deadline(Some(deadline));
            (taken, surplus) = (standing.share, standing.surplus);
            let sites_wait = leaving || fresh != Partitions::NONE;
            before(deadline, async {
                tokio::select! {
                    () = sleep(lease.beat() / if sites_wait { 4 } else { 1 }) => {}
                    () = stop.cancelled(), if !leaving => {}
                }
                if fresh != Partitions::NONE {
                    self.engine.site_sync().catch_up().await?;
                }
                Ok(())
            })
            .await?;
        }
    }

    async fn beat(&self, vacated: Partitions, leaving: bool) -> Result<Standing> {
        let evicts = self.lease.is_some_and(|lease| self.began.elapsed() > lease.forbearance());
        let lease = self.lease.map(Lease::length);
        let beat = Beat { node: self.id, lease, leaving, evicts, vacated };
        let standing = self.engine.store().write(move |tx| beat.write(tx)).await?;
        for node in &standing.evicted {
            tracing::warn!(%node, "a node has let its lease run out; the others take its sites");
        }
        if standing.is_senior {
            self.senior.cancel();
        }
        Ok(standing)
    }

    /// Those of the partitions that can be handed over now.
    async fn vacated(&self, surplus: Partitions) -> Result<Partitions> {
        if surplus == Partitions::NONE {
            return Ok(surplus);
        }
        let id = self.id;
        let busy = self.engine.store().read(move |tx| nodes::busy(tx, id)).await?;
        let vacated = surplus.without(busy);
        self.engine.door().sites().hand_over(vacated);
        self.engine.site_sync().save_memories().await?;
        Ok(vacated)
    }

    fn open(&self, partitions: Partitions) {
        if self.lease.is_some() && partitions != *self.engine.partitions().borrow() {
            tracing::info!(node = %self.id, partitions = partitions.count(), "share changed");
        }
        self.engine.door().tenancy().set_partitions(partitions);
    }
}

impl Drop for Term {
    fn drop(&mut self) {
        self.engine.door().tenancy().set_partitions(Partitions::NONE);
    }
}

/// Looks at the deadline first, so that a process that was frozen past it takes no further step.
async fn before<T>(deadline: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
    let lapsed = || {
        let message = "this node could not renew its lease in time, and gives its work up";
        Error::Failed(Note::new("lease_lapsed", message))
    };
    let result = tokio::select! {
        biased;
        () = sleep_until(deadline) => Err(lapsed()),
        result = work => result,
    };
    if Instant::now() < deadline { result } else { Err(lapsed()) }
}
