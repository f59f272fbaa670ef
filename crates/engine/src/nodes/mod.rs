//! Several `serve` processes on one database, each with its own share of the sites.
//!
//! Whatever costs a node its [`lease`], be it an outage, a freeze or a failed job, the way back is
//! the same: drop all work, take a new id, and start from the database.

mod lease;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use mannerly_fetch::{Clock, Door};
use mannerly_policy::nodes::{Lease, Partitions};
use mannerly_policy::{Note, Time};
pub use mannerly_store::nodes::Node;
use mannerly_store::processes::{self, ProcessId};
use mannerly_store::{Store, nodes};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::sites::SiteSync;
use crate::{Error, Result};
use lease::LeaseHolder;

#[derive(Clone)]
pub struct Nodes {
    pub(crate) door: Door,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) site_sync: Arc<SiteSync>,
    /// `None` on SQLite, where the death of the only node is seen at once.
    pub(crate) lease: Option<Lease>,
}

impl Nodes {
    /// Oldest first.
    pub async fn list(&self) -> Result<Vec<Node>> {
        Ok(self.store.read(nodes::list).await?)
    }

    /// Fails if the database has room for one node only, and has it. Ask before binding: the other
    /// node most likely holds the address too, and is the better thing to be told of.
    pub async fn check_vacant(&self) -> Result<()> {
        self.check_room_beside(self.list().await?.first())
    }

    /// Makes this process a node, with no sites yet.
    pub(crate) async fn join(&self, url: Url) -> Result<LocalNode> {
        let started_at = self.clock.now();
        crate::clock::undo_future(&self.store, self.clock).await?;
        self.door.ownership().set_partitions(Partitions::NONE);
        let node = LocalNode { nodes: self.clone(), url, started_at, id: Mutex::default() };
        let (_, other) = node.register().await?;
        self.check_room_beside(other.as_ref())?;
        Ok(node)
    }

    fn check_room_beside(&self, other: Option<&Node>) -> Result<()> {
        let location = self.store.location();
        let Some(other) = other else { return Ok(()) };
        if location.is_shared() {
            return Ok(());
        }
        let message = format!(
            "another `mannerly serve` is already running on {location}, at {}; stop it, or choose \
             another database with --database (several can share one on PostgreSQL)",
            other.url
        );
        Err(Error::Conflict(Note::new("already_serving", message)))
    }
}

/// This process as a node.
pub(crate) struct LocalNode {
    nodes: Nodes,
    url: Url,
    started_at: Time,
    id: Mutex<Option<ProcessId>>,
}

impl LocalNode {
    /// Works under a new id for as long as the lease holds. `Ok` means that `stop` came, and that
    /// the node has left.
    ///
    /// `site_jobs` work on the node's share of the sites, and `leader_jobs` run on the oldest node
    /// only. Both must fence their writes with the id, end on `stop`, and stop whole when dropped.
    pub(crate) async fn serve<A, B>(
        &self,
        stop: &CancellationToken,
        site_jobs: impl FnOnce(ProcessId) -> A,
        leader_jobs: impl FnOnce(ProcessId) -> B,
    ) -> Result<()>
    where
        A: Future<Output = Result<()>>,
        B: Future<Output = ()>,
    {
        let Nodes { door, store, site_sync, lease, .. } = &self.nodes;
        let (id, _) = self.register().await?;
        let holder = LeaseHolder {
            door,
            store: store.fenced(id),
            site_sync,
            id,
            lease: *lease,
            began: Instant::now(),
            became_leader: CancellationToken::new(),
        };
        let leader_jobs = async {
            if stop.run_until_cancelled(holder.became_leader.cancelled()).await.is_some() {
                leader_jobs(id).await;
            }
            Ok(())
        };
        let jobs = async { tokio::try_join!(site_jobs(id), leader_jobs) };
        tokio::select! {
            biased;
            Err(error) = holder.hold(stop) => return Err(error),
            done = jobs => done?,
        };
        door.governors().hand_over(Partitions::ALL);
        site_sync.flush().await?;
        Ok(store.write(move |tx| processes::leave(tx, id)).await?)
    }

    /// Takes a new id, which frees the claims of the last one and fences its writes off. Also
    /// returns another node, if there is one.
    async fn register(&self) -> Result<(ProcessId, Option<Node>)> {
        let (url, started_at, old) = (self.url.clone(), self.started_at, *self.id.lock());
        let lease = self.nodes.lease.map(Lease::length);
        let write = self.nodes.store.write(move |tx| {
            let other = nodes::list(tx)?.into_iter().find(|node| Some(node.id) != old);
            let id = nodes::join(tx, &url, started_at, lease)?;
            if let Some(old) = old {
                nodes::transfer_leases(tx, old, id)?;
            }
            Ok((id, other))
        });
        let (id, other) = write.await?;
        *self.id.lock() = Some(id);
        Ok((id, other))
    }
}
