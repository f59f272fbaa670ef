use std::sync::Arc;

use http::StatusCode;
use mannerly_formats::headers;
use mannerly_policy::governor::{self, Retry, Verdict};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use super::Parent;
use super::site::{Activity, Membership};
use crate::{Door, Error, Request, Response, Route};

/// Leave for one request, to be used at once. Dropping it frees its connection.
pub struct Permit {
    door: Door,
    member: Arc<Membership>,
    /// Gone once the governor has it back.
    leave: Mutex<Option<governor::Permit>>,
    _socket: OwnedSemaphorePermit,
}

/// How one request ended.
#[derive(Debug)]
pub enum Outcome {
    Answered(Response),
    Refused(Refusal),
    Failed(Error),
}

/// Why a URL goes back to its run. The site is paused already.
#[derive(Debug)]
pub enum Refusal {
    /// A 429, or a 503 with Retry-After.
    Own { status: StatusCode, retry: Retry },
    /// Another request was refused while this one was connecting, so it was never sent.
    Withheld,
}

impl Refusal {
    /// `None` if the request was never sent.
    pub fn status(&self) -> Option<StatusCode> {
        match *self {
            Self::Own { status, .. } => Some(status),
            Self::Withheld => None,
        }
    }
}

impl Outcome {
    /// False if the door kept the request from being made.
    pub fn was_requested(&self) -> bool {
        match self {
            Self::Answered(_) => true,
            Self::Refused(refusal) => refusal.status().is_some(),
            Self::Failed(error) => !error.was_kept_in(),
        }
    }
}

impl Permit {
    pub(super) fn new(
        door: Door,
        member: Arc<Membership>,
        leave: governor::Permit,
        socket: OwnedSemaphorePermit,
    ) -> Self {
        Self { door, member, leave: Mutex::new(Some(leave)), _socket: socket }
    }

    pub(crate) fn door(&self) -> &Door {
        &self.door
    }

    pub(crate) fn parent(&self) -> Parent {
        Parent::Run(self.member.clone())
    }

    /// Sends one request, to the host for which the permit was given. A redirect is not followed.
    pub fn send(self, request: &Request) -> impl Future<Output = Outcome> {
        self.send_by(None, request)
    }

    pub(crate) async fn send_by(self, route: Option<&Route>, request: &Request) -> Outcome {
        let door = &self.door;
        let may_send = || {
            door.check(&request.url)?;
            if self.is_revoked() { Err(Error::Paused) } else { Ok(()) }
        };
        // A refusal is told at once, so that the pause begins. An answer keeps its connection,
        // and so its permit, until its body has come.
        let (mut verdict, mut retry) = (Verdict::NoResponse, None);
        let result = door.exchange(request, route, &may_send, |head| {
            verdict = headers::verdict(head.status, &head.headers, door.shared.clock.now());
            if verdict.is_refusal() {
                retry = self.settle(verdict);
            }
            retry.is_none()
        });
        let outcome = match (result.await, retry) {
            (Ok(response), None) => Outcome::Answered(response),
            (Ok(Response { head, .. }), Some(retry)) => {
                Outcome::Refused(Refusal::Own { status: head.status, retry })
            }
            (Err(Error::Paused), _) => Outcome::Refused(Refusal::Withheld),
            (Err(error), _) => Outcome::Failed(error),
        };
        if outcome.was_requested() {
            self.settle(verdict);
        }
        outcome
    }

    fn is_revoked(&self) -> bool {
        let (state, now) = (&self.member.gate.state, self.door.shared.clock.now());
        self.leave.lock().as_ref().is_some_and(|leave| state.lock().governor.is_revoked(leave, now))
    }

    fn settle(&self, verdict: Verdict) -> Option<Retry> {
        let leave = self.leave.lock().take()?;
        let (gate, now) = (&self.member.gate, self.door.shared.clock.now());
        gate.change(|state| {
            let governor = &mut state.governor;
            let pauses = verdict.is_refusal() && governor.memory().paused_until(now).is_none();
            let retry = governor.on_response(leave, verdict, now);
            let status = governor.status(None, now);
            state.activity = Activity {
                requests: state.activity.requests + 1,
                refusals: state.activity.refusals + u64::from(verdict.is_refusal()),
                pauses: state.activity.pauses + u64::from(pauses),
                connections: status.connections,
                max_connections: status.max_connections,
                pace: status.pace,
            };
            if let Some(memory) = governor.take_changed_memory() {
                self.door.sites().note_changed(&gate.site, memory);
            }
            retry
        })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(leave) = self.leave.get_mut().take() {
            self.member.gate.change(|state| state.governor.give_back(leave));
        }
    }
}
