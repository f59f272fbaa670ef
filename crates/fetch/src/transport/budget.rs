//! The process's budget of buffered bytes.
//!
//! Downloads that each hold a part of the budget could wait for one another for ever. So one of
//! them at a time may overdraw it, as long as finished bodies alone do not fill it:
//! those are given back without more bytes being read.
//!
//! Each lane has an account of its own, to which all of this applies.

use std::future::pending;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, watch};

use crate::lane::{Lane, PerLane, share_of};

/// The start of each body is not counted, so that small responses never wait behind large ones.
/// The budget of sockets bounds these bytes.
pub(super) const UNCOUNTED: usize = 64 * 1024;
const WIDE_DECODERS: usize = 4;

pub(super) struct BufferBudget {
    /// Turns for the decoders whose windows take megabytes.
    pub(super) decoders: Semaphore,
    size: usize,
    used: Mutex<PerLane<Used>>,
    freed: Notify,
    /// How many downloads in the prompt lane wait for other downloads.
    held_up: watch::Sender<usize>,
}

#[derive(Default)]
struct Used {
    downloading: usize,
    finished: usize,
    is_overdrawn: bool,
}

/// One body's share, given back when dropped.
pub(super) struct Share {
    pub(super) budget: Arc<BufferBudget>,
    lane: Lane,
    bytes: usize,
    stage: ShareStage,
}

#[derive(Clone, Copy, PartialEq)]
enum ShareStage {
    Downloading,
    Overdrawing,
    Finished,
}

impl BufferBudget {
    pub(super) fn new(size: usize) -> Arc<Self> {
        Arc::new(Self {
            decoders: Semaphore::new(WIDE_DECODERS),
            size: size.max(2),
            used: Mutex::default(),
            freed: Notify::new(),
            held_up: watch::Sender::new(0),
        })
    }

    pub(super) fn share(self: &Arc<Self>, lane: Lane) -> Share {
        Share { budget: self.clone(), lane, bytes: 0, stage: ShareStage::Downloading }
    }

    /// What one lane may use, beside the `other`: its own share at least, and never the other's.
    fn room_beside(&self, other: &Used) -> usize {
        let share = share_of(self.size);
        self.size.saturating_sub(other.downloading + other.finished).clamp(share, self.size - share)
    }
}

impl Share {
    /// Waits until the body may be `length` bytes long.
    pub(super) async fn grow_to(&mut self, length: usize) {
        let more = length.saturating_sub(UNCOUNTED).saturating_sub(self.bytes);
        if more == 0 {
            return;
        }
        let budget = self.budget.clone();
        loop {
            let freed = budget.freed.notified();
            if self.try_take(more) {
                return;
            }
            let _held_up =
                self.is_held_up_by_prompt_downloads().then(|| HeldUp::count_in(&budget.held_up));
            freed.await;
        }
    }

    /// Finished bodies are given back without any server's help, so they are no reason to give way.
    fn is_held_up_by_prompt_downloads(&self) -> bool {
        let used = &self.budget.used.lock()[Lane::Prompt];
        self.lane == Lane::Prompt && used.downloading > used.finished
    }

    /// Ends when this share holds up another in the prompt lane.
    pub(super) async fn wanted(&self) {
        if self.lane == Lane::Ordinary || self.bytes == 0 {
            return pending().await;
        }
        let mut held_up = self.budget.held_up.subscribe();
        // The sender lives as long as the budget.
        let _ = held_up.wait_for(|&count| count > 0).await;
    }

    fn try_take(&mut self, more: usize) -> bool {
        let mut accounts = self.budget.used.lock();
        let size = self.budget.room_beside(&accounts[self.lane.other()]);
        let used = &mut accounts[self.lane];
        if used.downloading + used.finished + more > size {
            let may_overdraw = self.stage == ShareStage::Overdrawing || !used.is_overdrawn;
            if !may_overdraw || used.finished >= size {
                return false;
            }
            used.is_overdrawn = true;
            self.stage = ShareStage::Overdrawing;
        }
        used.downloading += more;
        self.bytes += more;
        true
    }

    /// The download is over, and `length` bytes of it are kept.
    pub(super) fn finish(&mut self, length: usize) {
        let kept = length.saturating_sub(UNCOUNTED).min(self.bytes);
        if self.bytes > 0 {
            let used = &mut self.budget.used.lock()[self.lane];
            match self.stage {
                ShareStage::Finished => used.finished -= self.bytes,
                ShareStage::Downloading | ShareStage::Overdrawing => used.downloading -= self.bytes,
            }
            used.finished += kept;
            if self.stage == ShareStage::Overdrawing {
                used.is_overdrawn = false;
            }
            self.budget.freed.notify_waiters();
        }
        self.bytes = kept;
        self.stage = ShareStage::Finished;
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.finish(0);
    }
}

/// Counts a download as held up, for as long as it lives.
struct HeldUp<'a>(&'a watch::Sender<usize>);

impl<'a> HeldUp<'a> {
    fn count_in(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for HeldUp<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn grows(share: &mut Share, counted: usize) -> bool {
        share.grow_to(UNCOUNTED + counted).now_or_never().is_some()
    }

    #[test]
    fn one_download_at_a_time_may_overdraw() {
        let budget = BufferBudget::new(100);
        let (mut first, mut second) = (budget.share(Lane::Ordinary), budget.share(Lane::Ordinary));
        assert!(grows(&mut first, 25) && grows(&mut second, 50));
        assert!(grows(&mut first, 500));
        assert!(!grows(&mut second, 51));
        drop(first);
        assert!(grows(&mut second, 500));
    }

    #[test]
    fn finished_bodies_that_fill_the_budget_hold_back_all_but_small_ones() {
        let budget = BufferBudget::new(100);
        let (mut first, mut second) = (budget.share(Lane::Ordinary), budget.share(Lane::Ordinary));
        assert!(grows(&mut first, 100));
        first.finish(UNCOUNTED + 100);
        assert!(grows(&mut second, 0));
        assert!(!grows(&mut second, 1));
        drop(first);
        assert!(grows(&mut second, 1));
    }
}
