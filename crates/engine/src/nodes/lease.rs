//! A node's lease on its partitions, for as long as it works under one id.

use std::convert::Infallible;
use std::future::pending;

use mannerly_fetch::Door;
use mannerly_policy::Note;
use mannerly_policy::nodes::{Lease, Partitions, share};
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
    /// The partitions that the node holds, and is to keep.
    share: Partitions,
    /// Those that it is to give up.
    surplus: Partitions,
    is_leader: bool,
}

impl LeaseHolder<'_> {
    /// Keeps the lease, and the door in step with it, until that fails.
    pub(super) async fn keep_renewing(&self, stop: &CancellationToken) -> Result<Infallible> {
        let Some(lease) = self.lease else {
            self.open(self.heartbeat(Partitions::NONE, false).await?.share);
            return pending().await;
        };
        let mut deadline = self.began + lease.usable();
        let (mut taken, mut surplus) = (Partitions::NONE, Partitions::NONE);
        loop {
            let (asked, leaving) = (Instant::now(), stop.is_cancelled());
            let renewal = async { self.heartbeat(self.vacated(surplus).await?, leaving).await };
            let assignment = before(deadline, renewal).await?;
            deadline = asked + lease.usable();

            // A partition that was just taken opens with the next heartbeat, once we have read the
            // pauses that its last owner left.
            let fresh = assignment.share.without(taken);
            self.open(assignment.share.without(fresh));
            self.door.ownership().set_deadline(Some(deadline));
            taken = assignment.share;
            surplus = assignment.surplus;
            let sites_wait = leaving || fresh != Partitions::NONE;
            let interval = if sites_wait {
                lease.heartbeat_interval() / 4
            } else {
                lease.heartbeat_interval()
            };
            before(deadline, async {
                tokio::select! {
                    () = sleep(interval) => {}
                    () = stop.cancelled(), if !leaving => {}
                }
                if fresh != Partitions::NONE {
                    self.site_sync.catch_up().await?;
                }
                Ok(())
            })
            .await?;
        }
    }

    /// The one write by which a node renews its lease and moves toward its share.
    async fn heartbeat(&self, vacated: Partitions, leaving: bool) -> Result<Assignment> {
        let evicts = self.lease.is_some_and(|lease| self.began.elapsed() > lease.grace_period());
        let lease = self.lease.map(Lease::length);
        let id = self.id;
        let write = self.store.write(move |tx| {
            nodes::renew(tx, id, lease, leaving)?;
            nodes::release(tx, id, vacated)?;
            let evicted = if evicts { nodes::evict_expired(tx)? } else { Vec::new() };
            Ok((evicted, take_share(tx, id)?))
        });
        let (evicted, assignment) = write.await?;
        for node in evicted {
            tracing::warn!(%node, "a node has let its lease run out; the others take its sites");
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

fn take_share(tx: &Tx, id: ProcessId) -> mannerly_store::Result<Assignment> {
    let all = nodes::list(tx)?;
    let staying: Vec<_> = all.iter().filter(|node| !node.leaving).map(|node| node.id).collect();
    let (held, free) = nodes::held_and_free(tx, id)?;
    let share = share(&id, &staying, held, free);
    nodes::take(tx, id, share.without(held))?;
    // Ids only grow, so the oldest node stays so until it has left or is evicted.
    let is_leader = all.first().is_some_and(|oldest| oldest.id == id);
    Ok(Assignment { share, surplus: held.without(share), is_leader })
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
