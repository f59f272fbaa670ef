use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use mannerly_formats::headers;
use mannerly_policy::governor::{self, Reputation, Retry, Symptom, Verdict};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use super::site::{Activity, Membership};
use super::{Parent, verdict};
use crate::exchange::Exchange;
use crate::{Body, Door, Error, Purpose, Request, Response, Route};

/// Leave for one request, to be used at once. Dropping it frees its connection.
pub struct Permit {
    door: Door,
    member: Arc<Membership>,
    /// Gone once the governor has it back.
    leave: Mutex<Option<Box<governor::Permit>>>,
    _socket: OwnedSemaphorePermit,
}

/// How one request ended.
#[derive(Debug)]
pub enum Outcome {
    Answered(Response),
    Failed(Error),
    SetBack(Box<Setback>),
}

/// A request whose URL must [go back](super::Run::take_back) to its run.
#[derive(Debug)]
pub struct Setback {
    /// For the caller to keep: it is the URL's result if the run ends up saying that it
    /// [failed](super::Step::Failed).
    pub result: Result<Response, Error>,
    pub ruling: Ruling,
}

/// What the governor made of a [`Setback`].
#[derive(Debug)]
pub struct Ruling(pub(super) Option<Box<governor::Setback>>);

/// The way by which a request goes.
#[derive(Clone, Copy)]
pub(crate) enum Via<'a> {
    Direct,
    Route(&'a Route),
    /// From our own address, for a browser.
    Browser,
}

impl Setback {
    pub fn status(&self) -> Option<StatusCode> {
        self.result.as_ref().ok().map(|response| response.head.status)
    }
}

impl Ruling {
    /// False if another request began a pause while this one was connecting.
    pub fn was_sent(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_suspect(&self) -> bool {
        self.0.as_ref().is_some_and(|setback| setback.retry == Retry::Undecided)
    }

    /// What the result came as, unless it said that it was a refusal.
    pub fn symptom(&self) -> Option<Symptom> {
        self.0.as_ref()?.symptom()
    }

    pub fn is_refusal(&self) -> bool {
        self.was_sent() && !self.is_suspect()
    }
}

impl Outcome {
    /// False if the door kept the request from being made.
    pub fn was_requested(&self) -> bool {
        match self {
            Self::Answered(_) => true,
            Self::Failed(error) => !error.was_kept_in(),
            Self::SetBack(setback) => setback.ruling.was_sent(),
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
        Self { door, member, leave: Mutex::new(Some(Box::new(leave))), _socket: socket }
    }

    pub(crate) fn door(&self) -> &Door {
        &self.door
    }

    pub(crate) fn parent(&self) -> Parent {
        Parent::Run(self.member.clone())
    }

    /// Sends one request, to the host for which the permit was given. A redirect is not followed.
    pub fn send(self, request: &Request) -> impl Future<Output = Outcome> {
        self.send_via(Via::Direct, request)
    }

    pub(crate) async fn send_via(self, via: Via<'_>, request: &Request) -> Outcome {
        let door = &self.door;
        let may_send = || {
            door.check(&request.url)?;
            if self.is_revoked() { Err(Error::Paused) } else { Ok(()) }
        };
        let route = if let Via::Route(route) = via { Some(route) } else { None };
        let resends = !self.member.gate.state.lock().governor.expects_resets(self.now());
        let exchange = Exchange { request, route, may_send: &may_send, resends };

        // A refusal is told at once, so that the pause begins. An answer keeps its connection,
        // and so its permit, until its body has come.
        let (mut by_head, mut setback) = (Verdict::Inconclusive, None);
        let result = door.exchange(exchange, |head| {
            by_head = headers::verdict(head.status, &head.headers, self.now());
            let is_refusal = match by_head {
                Verdict::Suspect(symptom) => self.site_refuses_with(symptom),
                verdict => verdict.is_refusal(),
            };
            if is_refusal {
                setback = self.settle(by_head);
            }
            !is_refusal
        });
        let result = result.await;
        if setback.is_none() && !result.as_ref().is_err_and(Error::was_kept_in) {
            let is_known = |symptom| self.site_refuses_with(symptom);
            let verdict = verdict::of(request, &result, by_head, is_known);
            let verdict = self.as_evidence(verdict, via, request);
            self.keep_as_control(request, &result, verdict, via);
            setback = self.settle(verdict);
        }
        match result {
            _ if setback.is_some() || matches!(result, Err(Error::Paused)) => {
                let result = result.map(outside_the_budget);
                Outcome::SetBack(Box::new(Setback {
                    result,
                    ruling: Ruling(setback.map(Box::new)),
                }))
            }
            Ok(response) => Outcome::Answered(response),
            Err(error) => Outcome::Failed(error),
        }
    }

    /// Only what our own work meets on the direct route puts a site to the test.
    fn as_evidence(&self, verdict: Verdict, via: Via, request: &Request) -> Verdict {
        if is_evidence(via, request) {
            return verdict;
        }
        match verdict {
            Verdict::Answer { quota, .. } => Verdict::Answer { quota, firsthand: false },
            Verdict::Suspect(symptom) if !self.site_refuses_with(symptom) => Verdict::Inconclusive,
            verdict => verdict,
        }
    }

    fn keep_as_control(
        &self,
        request: &Request,
        result: &Result<Response, Error>,
        verdict: Verdict,
        via: Via,
    ) {
        if let (Verdict::Answer { firsthand, .. }, Ok(response)) = (verdict, result)
            && is_evidence(via, request)
            && let Some(asked) = self.leave.lock().as_deref().map(governor::Permit::request)
            && asked.reputation != Reputation::Control
        {
            let is_strong = firsthand && !response.head.status.is_client_error();
            self.member.controls.lock().add(request, &asked.host, is_strong);
        }
    }

    fn now(&self) -> mannerly_policy::Time {
        self.door.shared.clock.now()
    }

    fn site_refuses_with(&self, symptom: Symptom) -> bool {
        self.member.gate.state.lock().governor.refuses_with(symptom, self.now())
    }

    fn is_revoked(&self) -> bool {
        let (state, now) = (&self.member.gate.state, self.now());
        self.leave.lock().as_ref().is_some_and(|leave| state.lock().governor.is_revoked(leave, now))
    }

    fn settle(&self, verdict: Verdict) -> Option<governor::Setback> {
        let leave = *self.leave.lock().take()?;
        let (gate, now) = (&self.member.gate, self.now());
        gate.change(|state| {
            let governor = &mut state.governor;
            let was_paused = governor.memory().paused_until(now).is_some();
            let refusals_before = governor.refusals(None);
            let setback = governor.on_response(leave, verdict, now);
            let status = governor.status(None, now);
            state.activity = Activity {
                requests: state.activity.requests + 1,
                refusals: state.activity.refusals + (governor.refusals(None) - refusals_before),
                pauses: state.activity.pauses + u64::from(status.pause.is_some() && !was_paused),
                connections: status.connections,
                max_connections: status.max_connections,
                pace: status.pace,
            };
            if let Some(memory) = governor.take_changed_memory() {
                self.door.sites().note_changed(&gate.site, memory);
            }
            setback
        })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(leave) = self.leave.get_mut().take() {
            self.member.gate.change(|state| state.governor.give_back(*leave));
        }
    }
}

fn is_evidence(via: Via, request: &Request) -> bool {
    matches!(via, Via::Direct) && matches!(request.purpose, Purpose::Feed { .. } | Purpose::Audit)
}

/// A response that waits for its judgment must not keep others from being read.
fn outside_the_budget(response: Response) -> Response {
    match &response.body {
        Body::Read(bytes) => {
            Response { body: Body::Read(Bytes::copy_from_slice(bytes)), ..response }
        }
        _ => response,
    }
}
