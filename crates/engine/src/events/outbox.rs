//! One watcher tells all who follow the outbox that it has grown, so waiting costs them nothing.

use std::time::Duration;

use mannerly_store::{Gap, Store, events};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Event, EventKind, EventPosition};
use crate::{Error, Result};

/// For the commits of other processes, which send no signal.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Commits that come closer together than this share a look.
const SHORTEST_GAP: Duration = Duration::from_millis(10);
/// Events that a stream holds in memory at a time.
const BATCH: usize = 64;

/// Clones are cheap.
#[derive(Clone)]
pub struct Outbox {
    store: Store,
    latest: watch::Sender<EventPosition>,
}

impl Outbox {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, latest: watch::Sender::default() }
    }

    /// The job without which no stream or webhook wakes.
    pub(crate) async fn watch(&self, stop: &CancellationToken) -> Result<()> {
        stop.run_until_cancelled(self.keep_looking()).await.unwrap_or(Ok(()))
    }

    async fn keep_looking(&self) -> Result<()> {
        let mut commits = self.store.commits();
        loop {
            let latest = self.store.read(events::latest).await?;
            self.latest.send_if_modified(|known| std::mem::replace(known, latest) != latest);
            sleep(SHORTEST_GAP).await;
            let _commit_or_not = timeout(LOOK_EVERY, commits.changed()).await;
        }
    }

    pub(crate) async fn grown_past(&self, position: EventPosition) {
        // The channel cannot close, since `self` is a sender.
        let _ = self.latest.subscribe().wait_for(|&latest| latest > position).await;
    }

    /// Follows the events of these kinds, or of all if none is named. It starts after a position,
    /// or else with those to come.
    pub async fn follow(
        &self,
        after: Option<EventPosition>,
        kinds: Vec<EventKind>,
    ) -> Result<EventStream> {
        let wanted = kinds.clone();
        let start = self.store.read(move |tx| match after {
            Some(after) => Ok((after, events::gap(tx, after, &wanted)?)),
            None => Ok((events::latest(tx)?, None)),
        });
        let position = match start.await? {
            (_, Some(gap)) => return Err(gap_error(gap)),
            (position, None) => position,
        };
        Ok(EventStream { outbox: self.clone(), kinds, position })
    }
}

fn gap_error(gap: Gap) -> Error {
    Error::gap(gap, "events", "catch up through /v1/entries, and open the stream without an id")
}

pub struct EventStream {
    outbox: Outbox,
    kinds: Vec<EventKind>,
    position: EventPosition,
}

impl EventStream {
    pub fn position(&self) -> EventPosition {
        self.position
    }

    /// Waits until the outbox has grown. What is new may all be of other kinds. It fails if
    /// retention has overtaken the stream.
    pub async fn next(&mut self) -> Result<Vec<Event>> {
        self.outbox.grown_past(self.position).await;
        let (after, kinds) = (self.position, self.kinds.clone());
        let read = self.outbox.store.read(move |tx| {
            let scan = events::scan(tx, after, &kinds, BATCH)?;
            let found = Event::read_many(tx, &scan.found)?;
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
