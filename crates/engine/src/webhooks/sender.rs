//! Each receiver has a sender of its own, so that a dead one holds up no other.
//!
//! A sender takes events from the outbox only as fast as it can send them. One that fails waits
//! in the database for its next try, and is in the way of no later one.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Time, retry};
use mannerly_store::webhooks::deliveries::{self, Delivery};
use mannerly_store::webhooks::{self, Receiver};
use mannerly_store::{Result, Tx, events};
use tokio::task::{JoinError, JoinSet};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::attempt::{AttemptEnd, attempt};
use super::outcomes::AttemptOutcomes;
use super::{WebhookId, Webhooks};
use crate::events::{Event, EventPosition};

/// So many new events, and as many retries, are taken at a time.
const BATCH: usize = 64;
/// How long requests in flight get after a stop. Those that take longer are sent again.
const GRACE: Duration = Duration::from_secs(5);
/// An event that has waited longer is read again: it may have been edited or erased since.
const FRESH_FOR: Duration = Duration::from_millis(500);
/// How long an outcome waits for others to share its write.
const GATHER_FOR: Duration = Duration::from_millis(100);

/// Sends to one receiver until `stop`, or until it is removed or disabled.
pub(super) async fn send_to(
    webhooks: Webhooks,
    receiver: Receiver,
    stop: CancellationToken,
) -> Result<()> {
    let (id, now) = (receiver.id, webhooks.clock.now());
    let requeue = webhooks.store.write_own(move |tx| {
        webhooks::lock(tx, id)?;
        deliveries::requeue_unfinished(tx, id, now)?;
        deliveries::next_due(tx, id)
    });
    let sender = Sender {
        next_retry: requeue.await?.unwrap_or(Time::MAX),
        webhooks,
        position: receiver.position,
        receiver: Arc::new(receiver),
        is_wanted: true,
        queue: VecDeque::new(),
        events: HashMap::new(),
        events_stale_at: now,
        in_flight: JoinSet::new(),
        outcomes: AttemptOutcomes::default(),
        record_at: Time::MAX,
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
    /// False once the receiver is removed or disabled.
    is_wanted: bool,
    position: EventPosition,
    next_retry: Time,
    queue: VecDeque<Delivery>,
    /// Those of the queue.
    events: HashMap<EventPosition, Event>,
    events_stale_at: Time,
    in_flight: JoinSet<Attempted>,
    /// Those that are not stored yet.
    outcomes: AttemptOutcomes,
    record_at: Time,
    failures_in_a_row: u32,
    /// No batch is taken before this.
    next_batch_at: Time,
    /// No request starts before this.
    pause_end: Time,
}

struct DeliveryBatch {
    deliveries: Vec<Delivery>,
    reached: EventPosition,
    next_retry: Option<Time>,
}

impl Sender {
    async fn run(mut self, stop: &CancellationToken) -> Result<()> {
        let clock = self.webhooks.clock;
        while !stop.is_cancelled() {
            if self.outcomes.is_receiver_gone {
                return self.record().await;
            }
            let is_paused = clock.now() < self.pause_end;
            if !is_paused {
                self.send().await?;
            }
            if !self.is_wanted {
                return Ok(());
            }
            let work = async {
                clock.sleep_until(self.next_batch_at).await;
                tokio::select! {
                    () = self.webhooks.outbox.grown_past(self.position) => {}
                    () = clock.sleep_until(self.next_retry) => {}
                }
            };
            tokio::select! {
                () = stop.cancelled() => {}
                () = clock.sleep_until(self.pause_end), if is_paused => {}
                Some(attempted) = self.in_flight.join_next() => self.gather(attempted),
                () = clock.sleep_until(self.record_at) => self.record().await?,
                () = work, if self.queue.is_empty() => self.take().await?,
            }
        }
        let _in_time_or_not = timeout(GRACE, self.finish()).await;
        self.record().await
    }

    async fn finish(&mut self) {
        while let Some(attempted) = self.in_flight.join_next().await {
            self.gather(attempted);
        }
    }

    /// Stores the outcomes so far, and fills the queue.
    async fn take(&mut self) -> Result<()> {
        let now = self.webhooks.clock.now();
        let batch = self.record_and(move |tx, receiver| take_batch(tx, receiver, now)).await?;
        let Some(batch) = batch else { return Ok(()) };
        self.queue.extend(batch.deliveries);
        self.events_stale_at = Time::MIN;
        self.position = batch.reached;
        self.next_retry = batch.next_retry.unwrap_or(Time::MAX);
        self.next_batch_at = now + retry::rest_after(self.failures_in_a_row);
        Ok(())
    }

    async fn send(&mut self) -> Result<()> {
        let free = self.webhooks.config.connections.get() - self.in_flight.len();
        if free == 0 || self.queue.is_empty() || !self.is_wanted {
            return Ok(());
        }
        if self.webhooks.clock.now() >= self.events_stale_at {
            self.read_events().await?;
        }
        for delivery in self.queue.drain(..free.min(self.queue.len())) {
            let (webhooks, receiver) = (self.webhooks.clone(), self.receiver.clone());
            let event = self.events.remove(&delivery.position);
            self.in_flight
                .spawn(async move { attempt(&webhooks, &receiver, delivery, event).await });
        }
        Ok(())
    }

    async fn read_events(&mut self) -> Result<()> {
        let id = self.receiver.id;
        let positions: Vec<_> = self.queue.iter().map(|delivery| delivery.position).collect();
        let read = self.webhooks.store.read(move |tx| {
            is_enabled(tx, id)?.then(|| Event::read_many(tx, &positions)).transpose()
        });
        let events = read.await?;
        self.is_wanted &= events.is_some();
        self.events = events.into_iter().flatten().map(|event| (event.position, event)).collect();
        self.events_stale_at = self.webhooks.clock.now() + FRESH_FOR;
        Ok(())
    }

    /// Notes `first`, and all others that have ended by now.
    fn gather(&mut self, first: std::result::Result<Attempted, JoinError>) {
        let mut next = Some(first);
        while let Some(ended) = next {
            let (delivery, end) = ended.expect("an attempt does not panic");
            self.count(delivery, &end);
            if let AttemptEnd::Failed { retry, pause_end, .. } = end {
                self.pause_end = self.pause_end.max(pause_end);
                self.next_retry = self.next_retry.min(retry.unwrap_or(Time::MAX));
            }
            self.outcomes.add(delivery, end);
            next = self.in_flight.try_join_next();
        }
        self.record_at = self.record_at.min(self.webhooks.clock.now() + GATHER_FOR);
    }

    async fn record(&mut self) -> Result<()> {
        if self.record_at < Time::MAX {
            self.record_and(|_, _| Ok(())).await?;
        }
        Ok(())
    }

    /// Stores the outcomes, and does `more` in the same write if the receiver is still wanted.
    async fn record_and<T: Send + 'static>(
        &mut self,
        more: impl FnOnce(&Tx, &Receiver) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (id, outcomes) = (self.receiver.id, mem::take(&mut self.outcomes));
        self.record_at = Time::MAX;
        let write = self.webhooks.store.write_own(move |tx| {
            let Some(receiver) = webhooks::lock(tx, id)?.filter(|one| !one.disabled) else {
                return Ok(None);
            };
            outcomes.store(tx, id)?;
            more(tx, &receiver).map(Some)
        });
        let done = write.await?;
        self.is_wanted &= done.is_some();
        Ok(done)
    }

    fn count(&mut self, delivery: Delivery, end: &AttemptEnd) {
        let (webhook, event) = (delivery.webhook.0, delivery.position.0);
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

fn take_batch(tx: &Tx, receiver: &Receiver, now: Time) -> Result<DeliveryBatch> {
    let scan = events::scan(tx, receiver.position, &receiver.kinds, BATCH)?;
    let mut taken = deliveries::take_due(tx, receiver.id, now, BATCH)?;
    taken.extend(deliveries::take_new(tx, receiver.id, &scan)?);
    let next_retry = deliveries::next_due(tx, receiver.id)?;
    Ok(DeliveryBatch { deliveries: taken, reached: scan.reached, next_retry })
}

fn is_enabled(tx: &Tx, id: WebhookId) -> Result<bool> {
    Ok(webhooks::get(tx, id)?.is_some_and(|receiver| !receiver.disabled))
}
