//! A node's lease on its partitions, for as long as it works under one id.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use futures_util::FutureExt;
use mannerly_fetch::Door;
use mannerly_policy::Note;
use mannerly_policy::nodes::{Lease, Partitions, share};
use mannerly_store::nodes::Node;
use mannerly_store::processes::ProcessId;
use mannerly_store::{Store, Tx, nodes};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::sites::SiteSync;
use crate::{Error, Result};

pub(super) struct LeaseHolder<'a> {
    pub door: &'a Door,
    /// Fenced with `id`.
    pub store: Store,
    pub site_sync: &'a SiteSync,
    pub id: ProcessId,
    pub lease: Option<Lease>,
    pub began: Instant,
    /// Cancelled once every node that came before this one has gone.
    pub became_leader: CancellationToken,
}

struct Assignment {
    /// The partitions that the node is to hold.
    share: Partitions,
    held: Partitions,
    is_leader: bool,
}

impl LeaseHolder<'_> {
    /// Keeps the lease, and the door in step with the node's share, until either fails.
    pub(super) async fn hold(&self, stop: &CancellationToken) -> Result<Infallible> {
        let Some(lease) = self.lease else {
            self.open(self.move_toward_share(Partitions::NONE, false).await?.share);
            return pending().await;
        };
        self.door.ownership().set_deadline(Some(self.began));
        tokio::select! {
            biased;
            failed = self.keep_renewing(lease, stop) => failed,
            failed = self.keep_share(lease, stop) => failed,
        }
    }

    /// A renewal has a connection of its own and changes one row, so it waits for no other write.
    async fn keep_renewing(&self, lease: Lease, stop: &CancellationToken) -> Result<Infallible> {
        let id = self.id;
        let mut deadline = self.began + lease.usable();
        loop {
            let (asked, leaving) = (Instant::now(), stop.is_cancelled());
            let renew = move |tx: &Tx| nodes::renew(tx, id, Some(lease.length()), leaving);
            before(deadline, async { Ok(self.store.write_lease(renew).await?) }).await?;
            deadline = asked + lease.usable();
            self.door.ownership().set_deadline(Some(deadline));
            let pause = wait(lease.heartbeat_interval(), leaving, stop);
            before(deadline, pause.map(Ok)).await?;
        }
    }

    async fn keep_share(&self, lease: Lease, stop: &CancellationToken) -> Result<Infallible> {
        let (mut taken, mut surplus) = (Partitions::NONE, Partitions::NONE);
        loop {
            let leaving = stop.is_cancelled();
            let Assignment { share, held, .. } =
                self.move_toward_share(self.vacated(surplus).await?, leaving).await?;

            // A partition that was just taken opens with the next step, once we have read the
            // pauses that its last owner left.
            let fresh = share.without(taken);
            self.open(share.without(fresh));
            taken = share;
            surplus = held.without(share);
            let sites_wait = leaving || fresh != Partitions::NONE;
            let divisor = if sites_wait { 4 } else { 1 };
            wait(lease.heartbeat_interval() / divisor, leaving, stop).await;
            if fresh != Partitions::NONE {
                self.site_sync.catch_up().await?;
            }
        }
    }

    /// It writes only if there is something to give up, to take or to evict.
    async fn move_toward_share(&self, vacated: Partitions, leaving: bool) -> Result<Assignment> {
        let may_evict = self.lease.is_some_and(|lease| self.began.elapsed() > lease.grace_period());
        let id = self.id;
        let read = self.store.read(move |tx| {
            Ok((assign(tx, id, leaving)?, may_evict && nodes::has_any_expired(tx)?))
        });
        let (mut assignment, evicts) = read.await?;
        let lacking = assignment.share.without(assignment.held);
        if evicts || vacated != Partitions::NONE || lacking != Partitions::NONE {
            let write = self.store.write(move |tx| {
                nodes::release(tx, id, vacated)?;
                let evicted = if evicts { nodes::evict_expired(tx)? } else { Vec::new() };
                let assignment = assign(tx, id, leaving)?;
                nodes::take(tx, id, assignment.share.without(assignment.held))?;
                Ok((evicted, assignment))
            });
            let (evicted, taken) = write.await?;
            for node in evicted {
                tracing::warn!(%node, "a node has let its lease run out; the others take its sites");
            }
            assignment = taken;
        }
        if assignment.is_leader {
            self.became_leader.cancel();
        }
        Ok(assignment)
    }

    /// Those of the partitions in which the node's work has ended, once their pauses are stored.
    async fn vacated(&self, surplus: Partitions) -> Result<Partitions> {
        if surplus == Partitions::NONE {
            return Ok(surplus);
        }
        let id = self.id;
        let busy = self.store.read(move |tx| nodes::busy_partitions(tx, id)).await?;
        let vacated = surplus.without(busy);
        self.door.governors().hand_over(vacated);
        self.site_sync.save_memories().await?;
        Ok(vacated)
    }

    fn open(&self, partitions: Partitions) {
        if self.lease.is_some() && partitions != self.door.ownership().owned() {
            tracing::info!(node = %self.id, partitions = partitions.count(), "share changed");
        }
        self.door.ownership().set_partitions(partitions);
    }
}

impl Drop for LeaseHolder<'_> {
    fn drop(&mut self) {
        self.door.ownership().set_partitions(Partitions::NONE);
    }
}

fn assign(tx: &Tx, id: ProcessId, leaving: bool) -> mannerly_store::Result<Assignment> {
    let all = nodes::list(tx)?;
    let is_staying = |node: &&Node| !(node.leaving || leaving && node.id == id);
    let staying: Vec<_> = all.iter().filter(is_staying).map(|node| node.id).collect();
    let (held, free) = nodes::held_and_free(tx, id)?;
    // Ids only grow, so the oldest node stays so until it has left or is evicted.
    let is_leader = all.first().is_some_and(|oldest| oldest.id == id);
    Ok(Assignment { share: share(&id, &staying, held, free), held, is_leader })
}

/// It ends early when the node begins to leave.
async fn wait(time: Duration, leaving: bool, stop: &CancellationToken) {
    tokio::select! {
        () = sleep(time) => {}
        () = stop.cancelled(), if !leaving => {}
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
