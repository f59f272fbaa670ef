//! Several `serve` processes on one database, each with its own share of the sites.
//!
//! A node works in [terms](term). Whatever ends a term early, be it an outage, a freeze or a failed
//! job, the way back is the same: drop all work, take a new id, and start from the database.

mod beat;
mod term;
#[cfg(test)]
mod tests;

use mannerly_policy::nodes::{Lease, Partitions};
use mannerly_policy::{Note, Time};
use mannerly_store::nodes;
pub use mannerly_store::nodes::Node;
use mannerly_store::processes::{self, ProcessId};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::term::Term;
use crate::{Engine, Error, Result};

impl Engine {
    /// Oldest first.
    pub async fn nodes(&self) -> Result<Vec<Node>> {
        Ok(self.store().read(nodes::list).await?)
    }

    /// The partitions in which this process should be at work.
    pub(crate) fn partitions(&self) -> watch::Receiver<Partitions> {
        self.door().tenancy().partitions()
    }

    /// Fails if the database has room for one node only, and has it. Ask before binding: a rival
    /// most likely holds the address too, and is the better thing to be told of.
    pub async fn check_vacant(&self) -> Result<()> {
        refuse_rival(self, self.nodes().await?.first())
    }

    /// `None` on SQLite, where the death of the only node is seen at once.
    fn lease(&self) -> Option<Lease> {
        self.store().location().is_shared().then_some(self.config().nodes.lease)
    }
}

/// This process as a node.
pub(crate) struct Member {
    engine: Engine,
    url: Url,
    started_at: Time,
    id: Mutex<Option<ProcessId>>,
}

impl Member {
    pub(crate) async fn join(engine: &Engine, url: Url) -> Result<Self> {
        let (engine, started_at) = (engine.clone(), engine.now());
        crate::clock::undo_future(engine.store(), started_at).await?;
        engine.door().tenancy().set_partitions(Partitions::NONE);
        let member = Self { engine, url, started_at, id: Mutex::default() };
        member.enrol().await?;
        Ok(member)
    }

    /// Serves one term. `Ok` means that `stop` came, and that the node has left.
    ///
    /// `site_jobs` follow [`Engine::partitions`], and `sole_jobs` run on one node at a time. Both
    /// must use the engine that they are given, end on `stop`, and stop whole when dropped.
    pub(crate) async fn serve<A, B>(
        &self,
        stop: &CancellationToken,
        site_jobs: impl FnOnce(Engine) -> A,
        sole_jobs: impl FnOnce(Engine) -> B,
    ) -> Result<()>
    where
        A: Future<Output = Result<()>>,
        B: Future<Output = ()>,
    {
        let id = self.enrol().await?;
        let engine = self.engine.fenced(id);
        let term = Term::new(engine.clone(), id);
        let sole_jobs = async {
            if stop.run_until_cancelled(term.until_senior()).await.is_some() {
                sole_jobs(engine.clone()).await;
            }
            Ok(())
        };
        let jobs = async { tokio::try_join!(site_jobs(engine.clone()), sole_jobs) };
        tokio::select! {
            biased;
            Err(error) = term.keep(stop) => return Err(error),
            done = jobs => done?,
        };
        engine.door().sites().hand_over(Partitions::ALL);
        engine.save_sites().await?;
        Ok(self.engine.store().write(move |tx| processes::remove(tx, id)).await?)
    }

    /// Takes a new id, which frees the claims of the last one and fences its writes off.
    async fn enrol(&self) -> Result<ProcessId> {
        let (url, started_at, old) = (self.url.clone(), self.started_at, *self.id.lock());
        let lease = self.engine.lease().map(Lease::length);
        let enrolled = self.engine.store().write(move |tx| {
            let rival = nodes::list(tx)?.into_iter().find(|node| Some(node.id) != old);
            let id = nodes::join(tx, &url, started_at, lease)?;
            old.map(|old| nodes::succeed(tx, old, id)).transpose()?;
            Ok((id, rival))
        });
        let (id, rival) = enrolled.await?;
        *self.id.lock() = Some(id);
        refuse_rival(&self.engine, rival.as_ref().filter(|_| old.is_none())).map(|()| id)
    }
}

fn refuse_rival(engine: &Engine, other: Option<&Node>) -> Result<()> {
    let location = engine.store().location();
    let Some(rival) = other.filter(|_| !location.is_shared()) else { return Ok(()) };
    let message = format!(
        "another `mannerly serve` is already running on {location}, at {}; stop it, or choose \
         another database with --database (several can share one on PostgreSQL)",
        rival.url
    );
    Err(Error::Conflict(Note::new("already_serving", message)))
}
