//! Each receiver has a sender of its own, so that a dead one holds up no other.
//!
//! A sender takes events from the outbox only as fast as it can send them. One that fails waits
//! in the database for its next try, and is in the way of no later one.

use std::collections::{HashSet, VecDeque};
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Time, retry};
use mannerly_store::webhooks::deliveries::{self, Delivery};
use mannerly_store::webhooks::{self, Receiver};
use mannerly_store::{Result, Tx, events};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::attempt::{AttemptEnd, attempt};
use super::{WebhookId, Webhooks};

/// So many new events, and as many retries, are taken at a time.
const BATCH: usize = 64;
/// How long requests in flight get after a stop. Those that take longer are sent again.
const GRACE: Duration = Duration::from_secs(5);
/// How often to look for receivers that were added.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// The job that sends webhooks. A database must have only one at a time.
pub(crate) async fn send_all(webhooks: &Webhooks, stop: &CancellationToken) -> crate::Result<()> {
    let (mut served, mut senders) = (HashSet::new(), JoinSet::new());
    while !stop.is_cancelled() {
        for id in webhooks.store.read(webhooks::enabled).await? {
            if served.insert(id) {
                senders.spawn(send_to(webhooks.clone(), id, stop.clone()));
            }
        }
        tokio::select! {
            Some(ended) = senders.join_next() => ended.expect("a sender does not panic")?,
            _ = stop.run_until_cancelled(sleep(LOOK_EVERY)) => {}
        }
    }
    Ok(senders.join_all().await.into_iter().collect::<Result<()>>()?)
}

/// Sends to one receiver until `stop`, or until it is removed or disabled.
async fn send_to(webhooks: Webhooks, id: WebhookId, stop: CancellationToken) -> Result<()> {
    let now = webhooks.clock.now();
    let start = move |tx: &Tx| {
        deliveries::requeue_unfinished(tx, id, now).and_then(|()| webhooks::get(tx, id))
    };
    let Some(receiver) = webhooks.store.write(start).await? else { return Ok(()) };
    let sender = Sender {
        webhooks,
        receiver: Arc::new(receiver),
        queue: VecDeque::new(),
        in_flight: JoinSet::new(),
        failures_in_a_row: 0,
        next_batch_at: now,
        pause_end: now,
    };
    sender.run(&stop).await
}

type Attempted = (Delivery, AttemptEnd);

struct Sender {
    webhooks: Webhooks,
    receiver: Arc<Receiver>,
    queue: VecDeque<Delivery>,
    in_flight: JoinSet<Result<Attempted>>,
    failures_in_a_row: u32,
    /// No batch is taken before this.
    next_batch_at: Time,
    /// No request starts before this.
    pause_end: Time,
}

impl Sender {
    async fn run(mut self, stop: &CancellationToken) -> Result<()> {
        while !stop.is_cancelled() {
            let (id, clock) = (self.receiver.id, self.webhooks.clock);
            let look = move |tx: &Tx| Ok((webhooks::get(tx, id)?, deliveries::next_due(tx, id)?));
            let (Some(Receiver { disabled: false, position, .. }), retry) =
                self.webhooks.store.read(look).await?
            else {
                return Ok(());
            };
            let is_paused = clock.now() < self.pause_end;
            if !is_paused {
                self.send();
            }
            let work = async {
                clock.sleep_until(self.next_batch_at).await;
                tokio::select! {
                    () = self.webhooks.outbox.grown_past(position) => {}
                    () = clock.sleep_until(retry.unwrap_or(Time::MAX)) => {}
                }
            };
            tokio::select! {
                () = stop.cancelled() => {}
                () = clock.sleep_until(self.pause_end), if is_paused => {}
                Some(attempted) = self.in_flight.join_next() => self.record_ended(attempted).await?,
                () = work, if self.queue.is_empty() => self.take(position).await?,
            }
        }
        timeout(GRACE, self.finish()).await.unwrap_or(Ok(()))
    }

    async fn finish(&mut self) -> Result<()> {
        while let Some(attempted) = self.in_flight.join_next().await {
            self.record_ended(attempted).await?;
        }
        Ok(())
    }

    async fn take(&mut self, after: events::EventPosition) -> Result<()> {
        let (store, now) = (&self.webhooks.store, self.webhooks.clock.now());
        let (id, receiver) = (self.receiver.id, self.receiver.clone());
        let scan = store.read(move |tx| events::scan(tx, after, &receiver.kinds, BATCH)).await?;
        let take = store.write(move |tx| {
            Ok([deliveries::take_due(tx, id, now, BATCH)?, deliveries::take_new(tx, id, &scan)?])
        });
        self.queue.extend(take.await?.into_iter().flatten());
        self.next_batch_at = now + retry::rest_after(self.failures_in_a_row);
        Ok(())
    }

    fn send(&mut self) {
        let free = self.webhooks.config.connections.get() - self.in_flight.len();
        for delivery in self.queue.drain(..free.min(self.queue.len())) {
            let (webhooks, receiver) = (self.webhooks.clone(), self.receiver.clone());
            self.in_flight.spawn(async move { attempt(&webhooks, &receiver, delivery).await });
        }
    }

    /// Stores `first`, and all others that have ended by now, in one write.
    async fn record_ended(
        &mut self,
        first: std::result::Result<Result<Attempted>, tokio::task::JoinError>,
    ) -> Result<()> {
        let ended = iter::once(first).chain(iter::from_fn(|| self.in_flight.try_join_next()));
        let ended = ended.map(|task| task.expect("an attempt does not panic"));
        let attempted = ended.collect::<Result<Vec<_>>>()?;
        for one in &attempted {
            self.count(one);
        }
        self.webhooks
            .store
            .write(move |tx| attempted.iter().try_for_each(|one| record(tx, one)))
            .await
    }

    fn count(&mut self, (delivery, end): &Attempted) {
        let (webhook, event) = (delivery.webhook.0, delivery.position.0);
        if let AttemptEnd::Failed { pause_end, .. } = *end {
            self.pause_end = self.pause_end.max(pause_end);
        }
        let mut counts = self.webhooks.counts.lock();
        match end {
            AttemptEnd::Obsolete => return,
            AttemptEnd::Delivered => {
                counts.delivered += 1;
                self.failures_in_a_row = 0;
                return;
            }
            AttemptEnd::Failed { retry: Some(_), error, .. } => {
                counts.postponed += 1;
                if self.failures_in_a_row == 0 {
                    tracing::warn!(webhook, event, %error, "webhook failed, and will be retried");
                }
            }
            AttemptEnd::Failed { retry: None, error, .. } => {
                counts.abandoned += 1;
                tracing::warn!(webhook, event, %error, "webhook failed for the last time");
            }
            AttemptEnd::Gone(error) => {
                counts.abandoned += 1;
                tracing::warn!(webhook, %error, "webhook disabled");
            }
        }
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
    }
}

fn record(tx: &Tx, (delivery, end): &Attempted) -> Result<()> {
    match end {
        AttemptEnd::Failed { retry: Some(at), .. } => deliveries::postpone(tx, *delivery, *at)?,
        AttemptEnd::Gone(_) => webhooks::disable(tx, delivery.webhook)?,
        _ => deliveries::remove(tx, *delivery)?,
    }
    match end {
        AttemptEnd::Obsolete => Ok(()),
        AttemptEnd::Delivered => webhooks::set_error(tx, delivery.webhook, None),
        AttemptEnd::Failed { error, .. } | AttemptEnd::Gone(error) => {
            webhooks::set_error(tx, delivery.webhook, Some(error))
        }
    }
}
