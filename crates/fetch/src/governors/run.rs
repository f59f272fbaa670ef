use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use mannerly_policy::governor::{
    self, GiveUp, Observations, PermitWait, QueueEntry, RequestState, RunLimits, RunQueue,
    SiteStatus, Symptom, WaitReason,
};
use mannerly_policy::{Site, Time};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::site::{Membership, Parent, SharedGovernor};
use crate::client::Client;
use crate::lane::{Lane, Promptness};
use crate::slots::{HeldSlot, SlotPlace};
use crate::{Error, Permit, RetryDecision, SendOutcome};

/// The URLs that one job wants from one site. They wait here as plain values, not as tasks.
pub struct Run<T> {
    pub(crate) client: Arc<Client>,
    member: Arc<Membership>,
    queue: RunQueue<T>,
    priority: Option<HopPriority>,
    /// Its place among those who wait for a socket.
    place: Option<SlotPlace>,
    _single_url_slot: Option<OwnedSemaphorePermit>,
}

/// What a run should do next.
pub enum RunStep<T> {
    /// Make this request. If the attempt fails, the entry must go back to the run.
    Start(QueueEntry<T>, Permit),
    /// The result of this entry's last attempt is final, and it has left the queue.
    Failed(QueueEntry<T>),
    /// This entry would wait longer than the run can, and has left the queue.
    Postpone { entry: QueueEntry<T>, until: Time },
    /// The site answers nothing: [drain](Run::drain) the queue.
    GaveUp(GiveUp),
    /// Nothing is queued, though requests may be in flight.
    Empty,
}

impl<T> Run<T> {
    pub(crate) fn begin(
        client: &Arc<Client>,
        shared: Arc<SharedGovernor>,
        limits: RunLimits,
    ) -> Self {
        Self::within(client, Membership::join(shared, limits))
    }

    fn within(client: &Arc<Client>, member: Arc<Membership>) -> Self {
        let queue = RunQueue::new(member.id);
        Self {
            client: client.clone(),
            member,
            queue,
            priority: None,
            place: None,
            _single_url_slot: None,
        }
    }

    /// Postpones whatever would take the run's waits, added up, past `total`.
    pub fn waiting_at_most(self, total: Duration) -> Self {
        Self { queue: self.queue.waiting_at_most(total), ..self }
    }

    pub fn site(&self) -> &Site {
        &self.member.shared.site
    }

    pub(crate) fn parent(&self) -> Parent {
        Parent::Run(self.member.clone())
    }

    /// Queues an item whose URL is on a host of the run's site.
    pub fn push(&mut self, item: T, request: RequestState) {
        self.queue.push(item, request);
    }

    /// Says that the site [was prompt](crate::Fetched::was_prompt) last time, so that this run does
    /// not wait behind sites that drip or hang.
    pub fn expect_prompt(&self) {
        let mut promptness = self.member.promptness.lock();
        if *promptness == Promptness::Unknown {
            *promptness = Promptness::Prompt;
        }
    }

    /// See [`RunQueue::wanted_sample`].
    pub fn wanted_sample(&self) -> Option<f64> {
        self.queue.wanted_sample()
    }

    pub fn push_sample(&mut self, item: T, request: RequestState) {
        self.queue.push_sample(item, request);
    }

    /// Queued entries. Those in flight are not.
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Entries that have no wait of their own: the number by which to refill a window.
    pub fn fresh_len(&self) -> usize {
        self.queue.fresh_len()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = QueueEntry<T>> + use<T> {
        self.member.shared.change(|state| state.governor.withdraw(self.member.id));
        self.queue.drain()
    }

    /// Queues an entry again after a failed attempt, or returns it if it is not to be tried again.
    pub fn requeue(
        &mut self,
        entry: QueueEntry<T>,
        decision: RetryDecision,
    ) -> Option<QueueEntry<T>> {
        let Some(decision) = decision.0 else {
            self.queue.put_back(entry);
            return None;
        };
        self.queue.take_back(entry, *decision)
    }

    /// Sets the least time between this run's requests.
    pub fn set_delay(&self, delay: Duration) {
        self.member.shared.change(|state| state.governor.set_delay(self.member.id, delay));
    }

    /// Goes on after giving up over refusals, until the next one that no answer precedes.
    pub fn try_once_more(&self) {
        self.member.shared.change(|state| state.governor.try_once_more(self.member.id));
    }

    pub fn status(&self) -> SiteStatus {
        self.member.shared.governor().status(Some(self.member.id), self.client.clock.now())
    }

    pub fn observations(&self) -> Observations {
        self.member.shared.governor().observations(self.client.clock.now())
    }

    /// How many of its requests were refused, as far as is known by now.
    pub fn refusals(&self) -> u64 {
        self.member.shared.governor().refusals(Some(self.member.id))
    }

    /// How many requests the run has made of its own accord since the last call, as controls.
    pub fn take_control_count(&self) -> u64 {
        std::mem::take(&mut self.member.controls.lock().sent)
    }

    /// Whether a request has worked, and can show whether the site still answers.
    pub fn has_working_url(&self) -> bool {
        self.member.controls.lock().next_host().is_some()
    }

    /// Offers a request that worked in an earlier run, until this one has better.
    pub fn add_control(&self, request: &crate::Request) {
        let host = request.url.host_str().unwrap_or_default().into();
        self.member.controls.lock().add(request, &host, false);
    }

    /// See [`governor::Governor::learn_limit`].
    pub fn learn_limit(&self, symptom: Symptom, results: u64) {
        let now = self.client.clock.now();
        self.member.controls.lock().clear();
        self.member.shared.change(|state| {
            state.governor.learn_limit(self.member.id, symptom, results, now);
            state.activity.refusals += results;
        });
    }

    /// Waits for the next thing to do. Cancelling this loses nothing.
    pub async fn next(&mut self) -> RunStep<T> {
        let shared = self.member.shared.clone();
        loop {
            let (sockets, lane) = (&self.client.sockets, self.member.promptness.lock().lane());
            let socket = match sockets.try_take(lane) {
                Some(socket) => socket,
                None if self.queue.is_empty() => return RunStep::Empty,
                None => {
                    let place = *self.place.get_or_insert_with(|| sockets.arrive());
                    sockets.take_from(place, lane).await
                }
            };
            self.place = None;
            if self.member.promptness.lock().lane() != lane && lane == Lane::Prompt {
                // Another of its requests gave way meanwhile.
                continue;
            }
            let changed = shared.changed.notified();
            match self.poll(socket, lane) {
                Ok(None) => {}
                Ok(Some(step)) => {
                    self.priority = None;
                    shared.changed.notify_waiters();
                    return step;
                }
                Err(PermitWait { until: None, .. }) => changed.await,
                Err(PermitWait { until: Some(until), .. }) => tokio::select! {
                    biased;
                    () = changed => {}
                    () = self.client.clock.sleep_until(until) => {}
                },
            }
        }
    }

    /// `None` if the governor asked for a control request, which has been started.
    fn poll(&mut self, socket: HeldSlot, lane: Lane) -> Result<Option<RunStep<T>>, PermitWait> {
        let member = &self.member;
        if self.priority.is_none() && !self.queue.is_empty() && member.hops_waiting.load(SeqCst) > 0
        {
            return Err(PermitWait { until: None, reason: WaitReason::Turn });
        }
        self.queue.set_control(member.controls.lock().next_host());
        let mut state = member.shared.state.lock();
        let now = self.client.clock.now();
        // Another node's site gets one request at a time.
        let is_foreign = !self.queue.is_empty() && !self.client.ownership.owns(&member.shared.site);
        if is_foreign && state.governor.status(None, now).in_flight > 0 {
            return Err(PermitWait { until: None, reason: WaitReason::Busy });
        }
        let step = self.queue.poll(&mut state.governor, now);
        drop(state);
        let permit = |grant| Permit::new(self.client.clone(), member.clone(), grant, socket, lane);
        Ok(Some(match step {
            governor::QueueStep::Start(entry, grant) => RunStep::Start(entry, permit(grant)),
            governor::QueueStep::Control(grant) => {
                tokio::spawn(send_control(member.clone(), permit(grant)));
                return Ok(None);
            }
            governor::QueueStep::Failed(entry) => RunStep::Failed(entry),
            governor::QueueStep::Wait(wait) => return Err(wait),
            governor::QueueStep::Postpone { entry, until } => RunStep::Postpone { entry, until },
            governor::QueueStep::GaveUp(why) => RunStep::GaveUp(why),
            governor::QueueStep::Empty => RunStep::Empty,
        }))
    }
}

async fn send_control(member: Arc<Membership>, permit: Permit) {
    let Some(request) = member.controls.lock().take_next() else { return };
    member.controls.lock().sent += 1;
    let outcome = permit.send(&request).await;
    let mut controls = member.controls.lock();
    if !outcome.was_requested() {
        controls.sent = controls.sent.saturating_sub(1);
    }
    // An opt-out, say, would stop the next one too.
    if let SendOutcome::Failed(_) = outcome {
        controls.clear();
    }
}

/// Holds back a run's queue, so that fetches under way end before more begin.
struct HopPriority(Arc<Membership>);

impl HopPriority {
    fn over(member: &Arc<Membership>) -> Self {
        member.hops_waiting.fetch_add(1, SeqCst);
        Self(member.clone())
    }
}

impl Drop for HopPriority {
    fn drop(&mut self) {
        self.0.hops_waiting.fetch_sub(1, SeqCst);
        self.0.shared.changed.notify_waiters();
    }
}

impl Run<()> {
    /// A run with only `url` in it. On the parent's own site it counts as the parent.
    pub(crate) async fn for_url(
        client: &Arc<Client>,
        parent: &Parent,
        url: &Url,
    ) -> Result<Self, Error> {
        let site = client.governors.site_of(url).ok_or(Error::BadUrl("it has no host"))?;
        let mut run = match parent {
            Parent::Run(member) if member.shared.site == site => Self {
                priority: Some(HopPriority::over(member)),
                ..Self::within(client, member.clone())
            },
            Parent::Run(member) => {
                let run = Self::single(client, &site, member.limits).await;
                *run.member.promptness.lock() = *member.promptness.lock();
                run
            }
            Parent::Standalone(limits) => Self::single(client, &site, *limits).await,
        };
        run.push((), RequestState::to(url.host_str().unwrap_or_default()));
        let patience = run.member.limits.patience;
        Ok(run.waiting_at_most(patience))
    }

    async fn single(client: &Arc<Client>, site: &Site, limits: RunLimits) -> Self {
        let shared = client.governors.get(site);
        let slot = shared.single_url_slots(limits.work).acquire_owned().await.ok();
        Self { _single_url_slot: slot, ..Self::begin(client, shared, limits) }
    }
}
