//! One watcher tells all who follow the outbox that it has grown, so waiting costs them nothing.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use mannerly_store::{Gap, Store, events, webhooks};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Event, EventKind, Position, courier};
use crate::{Engine, Error, Result};

/// For the commits of other processes, which send no signal.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Commits that come closer together than this share a look.
const SHORTEST_GAP: Duration = Duration::from_millis(10);
/// Events that a follower holds in memory at a time.
const BATCH: usize = 64;

/// Clones are cheap.
#[derive(Clone, Default)]
pub struct Outbox {
    latest: watch::Sender<Position>,
    pub(super) tries: Arc<Mutex<Tries>>,
}

/// The webhook requests of this process, by how they ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tries {
    pub delivered: u64,
    /// Failed, and to be tried again.
    pub postponed: u64,
    /// Failed for the last time.
    pub abandoned: u64,
}

impl Outbox {
    pub fn tries(&self) -> Tries {
        *self.tries.lock()
    }

    /// The job without which no follower wakes.
    pub(crate) async fn watch(&self, engine: &Engine, stop: &CancellationToken) -> Result<()> {
        stop.run_until_cancelled(self.keep_looking(engine.store())).await.unwrap_or(Ok(()))
    }

    async fn keep_looking(&self, store: &Store) -> Result<()> {
        let mut commits = store.commits();
        loop {
            let latest = store.read(events::latest).await?;
            self.latest.send_if_modified(|known| std::mem::replace(known, latest) != latest);
            sleep(SHORTEST_GAP).await;
            let _commit_or_not = timeout(LOOK_EVERY, commits.changed()).await;
        }
    }

    /// The job that sends webhooks. A database must have only one at a time.
    pub(crate) async fn send_webhooks(
        &self,
        engine: &Engine,
        stop: &CancellationToken,
    ) -> Result<()> {
        let (mut served, mut couriers) = (HashSet::new(), JoinSet::new());
        while !stop.is_cancelled() {
            let enabled = engine.store().read(webhooks::enabled).await?;
            for id in enabled.into_iter().filter(|&id| served.insert(id)) {
                couriers.spawn(courier::serve(engine.clone(), self.clone(), id, stop.clone()));
            }
            tokio::select! {
                Some(ended) = couriers.join_next() => ended.expect("a courier does not panic")?,
                _ = stop.run_until_cancelled(sleep(LOOK_EVERY)) => {}
            }
        }
        Ok(couriers.join_all().await.into_iter().collect::<mannerly_store::Result<()>>()?)
    }

    pub(super) async fn grown_past(&self, position: Position) {
        // The channel cannot close, since `self` is a sender.
        let _ = self.latest.subscribe().wait_for(|&latest| latest > position).await;
    }

    /// Follows the events of these kinds, or of all if none is named. It starts after a position,
    /// or else with those to come.
    pub async fn follow(
        &self,
        engine: &Engine,
        after: Option<Position>,
        kinds: Vec<EventKind>,
    ) -> Result<Follower> {
        let store = engine.store().clone();
        let wanted = kinds.clone();
        let start = store.read(move |tx| match after {
            Some(after) => Ok((after, events::gap(tx, after, &wanted)?)),
            None => Ok((events::latest(tx)?, None)),
        });
        let position = match start.await? {
            (_, Some(gap)) => return Err(gap_error(gap)),
            (position, None) => position,
        };
        Ok(Follower { outbox: self.clone(), store, kinds, position })
    }
}

fn gap_error(gap: Gap) -> Error {
    Error::gap(gap, "events", "catch up through /v1/entries, and open the stream without an id")
}

pub struct Follower {
    outbox: Outbox,
    store: Store,
    kinds: Vec<EventKind>,
    position: Position,
}

impl Follower {
    pub fn position(&self) -> Position {
        self.position
    }

    /// Waits until the outbox has grown. What is new may all be of other kinds. It fails if
    /// retention has overtaken the follower.
    pub async fn next(&mut self) -> Result<Vec<Event>> {
        self.outbox.grown_past(self.position).await;
        let (after, kinds) = (self.position, self.kinds.clone());
        let read = self.store.read(move |tx| {
            let scan = events::scan(tx, after, &kinds, BATCH)?;
            let found = scan.found.iter().filter_map(|&at| Event::read(tx, at).transpose());
            let found = found.collect::<mannerly_store::Result<_>>()?;
            Ok((events::gap(tx, after, &kinds)?, scan.reached, found))
        });
        let (gap, reached, events) = read.await?;
        if let Some(gap) = gap {
            return Err(gap_error(gap));
        }
        self.position = reached;
        Ok(events)
    }
}
