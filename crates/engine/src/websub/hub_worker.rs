//! The job that sends hubs the requests that are due. Each hub has a lane of its own, so one that
//! is slow, paused or dead holds up no other.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use mannerly_policy::websub::Event;
use mannerly_store as store;
use mannerly_store::websub::{self, HubKey, Stored};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::callback::fresh_callback;
use super::request;
use crate::feeds::Planner;
use crate::{Engine, Result};

const MAX_LANES: usize = 256;
/// How many requests of one hub are taken from the database at once.
const BATCH: usize = 16;

/// Ends at once without a public URL. A stop waits for no hub: the next try of a request is stored
/// before the request is sent.
pub(crate) async fn run(
    engine: &Engine,
    public_url: Option<&Url>,
    look_every: Duration,
    stop: &CancellationToken,
) -> Result<()> {
    stop.run_until_cancelled(work(engine, public_url, look_every)).await.unwrap_or(Ok(()))
}

async fn work(engine: &Engine, public_url: Option<&Url>, look_every: Duration) -> Result<()> {
    adopt(engine, public_url.cloned()).await?;
    let Some(base) = public_url else { return Ok(()) };
    let mut busy = HashSet::new();
    let mut lanes = FuturesUnordered::new();
    loop {
        let now = engine.now();
        let (hubs, next) = engine.store().read(move |tx| websub::due_hubs(tx, now)).await?;
        let mut hubs = hubs.into_iter();
        // Checks add work, also in other processes, so what is due is looked for again.
        let wake = next.map_or(now + look_every, |next| next.min(now + look_every));
        loop {
            while let Some(hub) = (busy.len() < MAX_LANES).then(|| hubs.next()).flatten() {
                if busy.insert(hub) {
                    lanes.push(async move { lane(engine, base, hub).await.map(|()| hub) });
                }
            }
            tokio::select! {
                Some(ended) = lanes.next() => busy.remove(&ended?),
                () = engine.clock().sleep_until(wake) => break,
            };
        }
    }
}

/// Gives up the callbacks under another public URL, to which hubs would push in vain.
async fn adopt(engine: &Engine, public_url: Option<Url>) -> Result<()> {
    if engine.store().read(websub::base).await? == public_url {
        return Ok(());
    }
    let give_up = |planner: &Planner, stored: &mut Stored| {
        planner.apply_and_reschedule(stored, Event::CallbackMoved)
    };
    engine.each_subscription(give_up).await?;
    Ok(engine.store().write(move |tx| websub::set_base(tx, public_url.as_ref())).await?)
}

async fn lane(engine: &Engine, base: &Url, hub: HubKey) -> Result<()> {
    loop {
        let base = base.clone();
        let taken = engine.write_feeds(move |planner| take_due(planner, &base, hub)).await?;
        let Some(batch) = taken else { return Ok(()) };
        try_join_all(batch.iter().map(|stored| request::send(engine, &stored.subscription)))
            .await?;
    }
}

/// `None` if nothing is due.
fn take_due(planner: &Planner, base: &Url, hub: HubKey) -> store::Result<Option<Vec<Stored>>> {
    let due = websub::due_at_hub(planner.tx, hub, planner.now, BATCH)?;
    if due.is_empty() {
        return Ok(None);
    }
    let mut batch = Vec::new();
    for mut stored in due {
        if stored.subscription.is_over(&planner.engine.config().websub, planner.now) {
            websub::remove(planner.tx, &stored)?;
        } else {
            planner.apply_event(&mut stored, Event::Requesting(fresh_callback(base)))?;
            batch.push(stored);
        }
    }
    Ok(Some(batch))
}
