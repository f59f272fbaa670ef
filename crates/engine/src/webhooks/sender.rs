//! Each receiver has a courier of its own, so that a dead one holds up no other.
//!
//! A courier takes events from the outbox only as fast as it can send them. One that fails waits
//! in the database for its next try, and is in the way of no later one.

use std::collections::VecDeque;
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Time, retry};
use mannerly_store::webhooks::deliveries::{self, Delivery};
use mannerly_store::webhooks::{self, Receiver};
use mannerly_store::{Result, Tx, events};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::attempt::{Ending, attempt};
use super::{Outbox, WebhookId};
use crate::Engine;

/// So many new events, and as many retries, are taken at a time.
const BATCH: usize = 64;
/// How long requests in flight get after a stop. Those that take longer are sent again.
const GRACE: Duration = Duration::from_secs(5);

/// Sends to one receiver until `stop`, or until it is removed or disabled.
pub(super) async fn serve(
    engine: Engine,
    outbox: Outbox,
    id: WebhookId,
    stop: CancellationToken,
) -> Result<()> {
    let now = engine.now();
    let start = move |tx: &Tx| deliveries::recall(tx, id, now).and_then(|()| webhooks::get(tx, id));
    let Some(receiver) = engine.store().write(start).await? else { return Ok(()) };
    let courier = Courier {
        engine,
        outbox,
        receiver: Arc::new(receiver),
        queue: VecDeque::new(),
        in_flight: JoinSet::new(),
        failures_in_a_row: 0,
        rests_until: now,
        pause_end: now,
    };
    courier.run(&stop).await
}

type Tried = (Delivery, Ending);

struct Courier {
    engine: Engine,
    outbox: Outbox,
    receiver: Arc<Receiver>,
    queue: VecDeque<Delivery>,
    in_flight: JoinSet<Result<Tried>>,
    failures_in_a_row: u32,
    /// No batch is taken before this.
    rests_until: Time,
    /// No request starts before this.
    pause_end: Time,
}

impl Courier {
    async fn run(mut self, stop: &CancellationToken) -> Result<()> {
        while !stop.is_cancelled() {
            let (id, clock) = (self.receiver.id, self.engine.clock());
            let look = move |tx: &Tx| Ok((webhooks::get(tx, id)?, deliveries::next_due(tx, id)?));
            let (Some(Receiver { disabled: false, position, .. }), retry) =
                self.engine.store().read(look).await?
            else {
                return Ok(());
            };
            let is_paused = clock.now() < self.pause_end;
            if !is_paused {
                self.send();
            }
            let work = async {
                clock.sleep_until(self.rests_until).await;
                tokio::select! {
                    () = self.outbox.grown_past(position) => {}
                    () = clock.sleep_until(retry.unwrap_or(Time::MAX)) => {}
                }
            };
            tokio::select! {
                () = stop.cancelled() => {}
                () = clock.sleep_until(self.pause_end), if is_paused => {}
                Some(tried) = self.in_flight.join_next() => self.settle_ended(tried).await?,
                () = work, if self.queue.is_empty() => self.take(position).await?,
            }
        }
        timeout(GRACE, self.finish()).await.unwrap_or(Ok(()))
    }

    async fn finish(&mut self) -> Result<()> {
        while let Some(tried) = self.in_flight.join_next().await {
            self.settle_ended(tried).await?;
        }
        Ok(())
    }

    async fn take(&mut self, after: events::Position) -> Result<()> {
        let (store, receiver, now) =
            (self.engine.store(), self.receiver.clone(), self.engine.now());
        let id = receiver.id;
        let scan = store.read(move |tx| events::scan(tx, after, &receiver.kinds, BATCH)).await?;
        let take = store.write(move |tx| {
            Ok([deliveries::take_due(tx, id, now, BATCH)?, deliveries::take_new(tx, id, &scan)?])
        });
        self.queue.extend(take.await?.into_iter().flatten());
        self.rests_until = now + retry::rest_after(self.failures_in_a_row);
        Ok(())
    }

    fn send(&mut self) {
        let free = self.engine.config().webhooks.connections.get() - self.in_flight.len();
        for delivery in self.queue.drain(..free.min(self.queue.len())) {
            let (engine, receiver) = (self.engine.clone(), self.receiver.clone());
            self.in_flight.spawn(async move { attempt(&engine, &receiver, delivery).await });
        }
    }

    /// Stores `first`, and all others that have ended by now, in one write.
    async fn settle_ended(
        &mut self,
        first: std::result::Result<Result<Tried>, tokio::task::JoinError>,
    ) -> Result<()> {
        let ended = iter::once(first).chain(iter::from_fn(|| self.in_flight.try_join_next()));
        let ended = ended.map(|task| task.expect("an attempt does not panic"));
        let tried = ended.collect::<Result<Vec<_>>>()?;
        tried.iter().for_each(|tried| self.count(tried));
        self.engine.store().write(move |tx| tried.iter().try_for_each(|one| settle(tx, one))).await
    }

    fn count(&mut self, (delivery, ending): &Tried) {
        let (webhook, event) = (delivery.webhook.0, delivery.position.0);
        if let Ending::Failed { pause_end, .. } = *ending {
            self.pause_end = self.pause_end.max(pause_end);
        }
        let mut tries = self.outbox.tries.lock();
        match ending {
            Ending::Moot => return,
            Ending::Delivered => {
                tries.delivered += 1;
                self.failures_in_a_row = 0;
                return;
            }
            Ending::Failed { retry: Some(_), error, .. } => {
                tries.postponed += 1;
                if self.failures_in_a_row == 0 {
                    tracing::warn!(webhook, event, %error, "webhook failed, and will be retried");
                }
            }
            Ending::Failed { retry: None, error, .. } => {
                tries.abandoned += 1;
                tracing::warn!(webhook, event, %error, "webhook failed for the last time");
            }
            Ending::Gone(error) => {
                tries.abandoned += 1;
                tracing::warn!(webhook, %error, "webhook disabled");
            }
        }
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
    }
}

fn settle(tx: &Tx, (delivery, ending): &Tried) -> Result<()> {
    match ending {
        Ending::Failed { retry: Some(at), .. } => deliveries::postpone(tx, *delivery, *at)?,
        Ending::Gone(_) => webhooks::disable(tx, delivery.webhook)?,
        _ => deliveries::remove(tx, *delivery)?,
    }
    match ending {
        Ending::Moot => Ok(()),
        Ending::Delivered => webhooks::set_error(tx, delivery.webhook, None),
        Ending::Failed { error, .. } | Ending::Gone(error) => {
            webhooks::set_error(tx, delivery.webhook, Some(error))
        }
    }
}
