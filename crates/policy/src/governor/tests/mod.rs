//! Each rule at both sides of its numbers, on a simulated clock.

mod properties;
mod queue;
mod quota;
mod refusals;
mod sharing;
mod suspects;

use std::time::Duration;

use super::*;
use crate::{MINUTE, SECOND};

const HOST: &str = "example.com";
const TICK: Duration = Duration::from_micros(1);

/// A governor, a clock, and the run that the test speaks for.
struct Bench {
    governor: Governor,
    run: RunId,
    now: Time,
}

impl Bench {
    fn new(limits: RunLimits) -> Self {
        let mut governor = Governor::default();
        let limits = RunLimits { opens_gently: false, ..limits };
        Self { run: governor.join(limits), governor, now: Time::UNIX_EPOCH }
    }

    fn join(&mut self, limits: RunLimits) -> RunId {
        self.governor.join(RunLimits { opens_gently: false, ..limits })
    }

    fn poll_for(&mut self, run: RunId, host: &str) -> Result<SitePermit, PermitWait> {
        self.governor.poll_permit(run, &RequestState::to(host), self.now)
    }

    fn poll(&mut self) -> Result<SitePermit, PermitWait> {
        self.poll_for(self.run, HOST)
    }

    /// Waits as long as it takes to start a URL that has been refused so often.
    fn start(&mut self, refusals: u32) -> SitePermit {
        let request = RequestState { refusals, ..RequestState::to(HOST) };
        loop {
            match self.governor.poll_permit(self.run, &request, self.now) {
                Ok(permit) => return permit,
                Err(wait) => self.now = wait.until.unwrap(),
            }
        }
    }

    fn start_all(&mut self) -> Vec<SitePermit> {
        std::iter::from_fn(|| self.poll().ok()).collect()
    }

    fn end(&mut self, permit: SitePermit, verdict: Verdict) -> Option<Retry> {
        self.governor.on_response(permit, verdict, self.now).map(|requeue| requeue.retry)
    }

    fn exchange(&mut self, refusals: u32, verdict: Verdict) -> Option<Retry> {
        let permit = self.start(refusals);
        self.end(permit, verdict)
    }

    fn answer(&mut self, times: u32) {
        for _ in 0..times {
            self.exchange(0, Verdict::ANSWER);
        }
    }

    /// How long a run must wait to ask a host, and why.
    fn wait_for(&mut self, run: RunId, host: &str) -> (Duration, WaitReason) {
        let wait = self.poll_for(run, host).unwrap_err();
        self.governor.withdraw(run);
        (wait.until.map_or(Duration::MAX, |until| until.since(self.now)), wait.reason)
    }

    fn wait(&mut self) -> Duration {
        self.wait_for(self.run, HOST).0
    }

    fn status(&self) -> SiteStatus {
        self.governor.status(Some(self.run), self.now)
    }

    fn has_given_up(&mut self) -> bool {
        self.wait_for(self.run, HOST).1 == WaitReason::GaveUp
    }

    fn rejoin(&mut self, limits: RunLimits) {
        self.governor.leave(self.run);
        self.run = self.join(limits);
    }
}

fn asks(wait: Duration) -> Verdict {
    Verdict::Refusal { retry_after: Some(wait), quota: None }
}
