//! A budget of things that are held one at a time, such as sockets, shared between the lanes.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use crate::lane::{Lane, PROMPT, PerLane, share_of};
use crate::stopwatch::Stopwatch;

pub(crate) struct SlotBudget {
    ledger: Mutex<SlotLedger>,
    /// Wakes the prompt lane's holder that has been slow for longest.
    wanted: Notify,
}

/// A place in the order of arrival. Whoever keeps it can stop waiting, and come back.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotPlace(u64);

#[derive(Default)]
struct SlotLedger {
    size: usize,
    held: PerLane<usize>,
    waiting: PerLane<BTreeMap<SlotPlace, oneshot::Sender<()>>>,
    last_place: SlotPlace,
    served_newest: bool,
}

/// Given back when dropped.
pub(crate) struct HeldSlot {
    budget: Arc<SlotBudget>,
    /// The lane that it counts in. `None` once it has given way.
    lane: Mutex<Option<Lane>>,
}

impl SlotBudget {
    pub(crate) fn new(size: usize) -> Arc<Self> {
        let ledger = Mutex::new(SlotLedger { size, ..SlotLedger::default() });
        Arc::new(Self { ledger, wanted: Notify::new() })
    }

    pub(crate) fn free(&self) -> usize {
        self.ledger.lock().free()
    }

    pub(crate) fn try_take(self: &Arc<Self>, lane: Lane) -> Option<HeldSlot> {
        let mut ledger = self.ledger.lock();
        ledger.has_room(lane).then(|| {
            ledger.held[lane] += 1;
            self.slot(lane)
        })
    }

    pub(crate) fn arrive(&self) -> SlotPlace {
        let mut ledger = self.ledger.lock();
        ledger.last_place.0 += 1;
        ledger.last_place
    }

    pub(crate) async fn take(self: &Arc<Self>, lane: Lane) -> HeldSlot {
        self.take_from(self.arrive(), lane).await
    }

    pub(crate) async fn take_from(self: &Arc<Self>, place: SlotPlace, lane: Lane) -> HeldSlot {
        let (grant, granted) = oneshot::channel();
        self.change(|ledger| ledger.waiting[lane].insert(place, grant));
        let mut wait = SlotWait { budget: self, lane, place: Some(place) };
        // The sender leaves the queue only with a slot.
        let _ = granted.await;
        wait.place = None;
        self.slot(lane)
    }

    fn slot(self: &Arc<Self>, lane: Lane) -> HeldSlot {
        HeldSlot { budget: self.clone(), lane: Mutex::new(Some(lane)) }
    }

    /// Changes the ledger, and serves those who wait as far as it then allows.
    fn change<R>(&self, change: impl FnOnce(&mut SlotLedger) -> R) -> R {
        let mut ledger = self.ledger.lock();
        let result = change(&mut ledger);
        while let Some((lane, grant)) = ledger.next_in_line() {
            ledger.held[lane] += 1;
            let _ = grant.send(());
        }
        if !ledger.waiting[Lane::Prompt].is_empty() {
            self.wanted.notify_one();
        }
        result
    }
}

impl SlotLedger {
    fn free(&self) -> usize {
        self.size - self.held[Lane::Prompt] - self.held[Lane::Ordinary]
    }

    /// The prompt lane may borrow the other's share, since it soon gives it back.
    fn has_room(&self, lane: Lane) -> bool {
        self.free() > 0
            && (lane == Lane::Prompt || self.held[lane] < self.size - share_of(self.size))
    }

    fn ordinary_lacks_its_share(&self) -> bool {
        self.held[Lane::Ordinary] < share_of(self.size).max(1)
    }

    fn next_in_line(&mut self) -> Option<(Lane, oneshot::Sender<()>)> {
        let first = if self.ordinary_lacks_its_share() { Lane::Ordinary } else { Lane::Prompt };
        let lane = [first, first.other()]
            .into_iter()
            .find(|&lane| self.has_room(lane) && !self.waiting[lane].is_empty())?;
        // The prompt lane is served from both ends. When many of its sites begin to hang at once,
        // those that come later need not wait until all of them have been found out.
        let serves_newest = lane == Lane::Prompt && {
            self.served_newest = !self.served_newest;
            self.served_newest
        };
        let waiting = &mut self.waiting[lane];
        let (_, grant) = if serves_newest { waiting.pop_last() } else { waiting.pop_first() }?;
        Some((lane, grant))
    }
}

impl HeldSlot {
    /// Runs `work`, or breaks it off with `None` if the prompt lane needs the slot, and the
    /// request's `stopwatch` shows that its server is slow.
    pub(crate) async fn unless_recalled<T>(
        &self,
        stopwatch: &Stopwatch,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        tokio::select! {
            biased;
            result = work => Some(result),
            () = self.recalled(stopwatch) => None,
        }
    }

    async fn recalled(&self, stopwatch: &Stopwatch) {
        if *self.lane.lock() != Some(Lane::Prompt) {
            return pending().await;
        }
        stopwatch.reaches(PROMPT).await;
        loop {
            match self.budget.change(|ledger| self.give_way(ledger)) {
                Some(Lane::Prompt) => self.budget.wanted.notified().await,
                Some(Lane::Ordinary) => pending().await,
                None => return,
            }
        }
    }

    /// Leaves the prompt lane if anyone waits there, and returns the lane that it then counts in.
    /// As far as the ordinary lane's share goes, slow work goes on there.
    fn give_way(&self, ledger: &mut SlotLedger) -> Option<Lane> {
        let mut lane = self.lane.lock();
        if !ledger.waiting[Lane::Prompt].is_empty() {
            *lane = ledger.ordinary_lacks_its_share().then_some(Lane::Ordinary);
            ledger.held[Lane::Prompt] -= 1;
            ledger.held[Lane::Ordinary] += usize::from(lane.is_some());
        }
        *lane
    }
}

impl Drop for HeldSlot {
    fn drop(&mut self) {
        if let Some(lane) = *self.lane.get_mut() {
            self.budget.change(|ledger| ledger.held[lane] -= 1);
        }
    }
}

/// Ends a wait that is cancelled: it leaves the queue, or gives back the slot that it was granted.
struct SlotWait<'a> {
    budget: &'a SlotBudget,
    lane: Lane,
    place: Option<SlotPlace>,
}

impl Drop for SlotWait<'_> {
    fn drop(&mut self) {
        let Some(place) = self.place else { return };
        self.budget.change(|ledger| {
            if ledger.waiting[self.lane].remove(&place).is_none() {
                ledger.held[self.lane] -= 1;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use mannerly_policy::MINUTE;
    use tokio::time::{Instant, sleep};

    use super::*;

    #[tokio::test]
    async fn a_cancelled_wait_loses_neither_its_place_nor_a_slot() {
        let budget = SlotBudget::new(1);
        let held = budget.try_take(Lane::Ordinary).unwrap();
        let early = budget.arrive();
        assert!(budget.take_from(early, Lane::Ordinary).now_or_never().is_none());

        let mut late = Box::pin(budget.take(Lane::Ordinary));
        let mut back = Box::pin(budget.take_from(early, Lane::Ordinary));
        assert!(late.as_mut().now_or_never().is_none() && back.as_mut().now_or_never().is_none());
        drop(held);
        assert!(late.as_mut().now_or_never().is_none());
        drop(back);
        assert!(late.now_or_never().is_some());
        assert_eq!(budget.free(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn our_own_waits_do_not_get_a_slot_recalled() {
        let budget = SlotBudget::new(2);
        let held = [Lane::Ordinary, Lane::Prompt].map(|lane| budget.try_take(lane).unwrap());
        let mut waiting = Box::pin(budget.take(Lane::Prompt));
        assert!(waiting.as_mut().now_or_never().is_none());
        sleep(MINUTE).await;

        let (stopwatch, start) = (Stopwatch::start(), Instant::now());
        let work = async {
            let stopped = stopwatch.stop();
            sleep(MINUTE).await;
            drop(stopped);
            sleep(MINUTE).await;
        };
        assert_eq!(held[1].unless_recalled(&stopwatch, work).await, None);
        assert_eq!(start.elapsed(), MINUTE + PROMPT);
    }
}
