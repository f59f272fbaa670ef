use std::pin::pin;
use std::sync::Arc;

use http::StatusCode;
use mannerly_policy::governor::{self, Reputation, Retry, Symptom, Verdict};
use parking_lot::Mutex;

use super::site::{GovernorState, Membership, Parent};
use crate::client::Client;
use crate::lane::{Lane, Promptness, Requester, is_prompt};
use crate::slots::HeldSlot;
use crate::stopwatch::Stopwatch;
use crate::{Error, Head, Purpose, Request, Response, Route, classify, freeze};

/// Allows one request, and is to be used at once. Dropping it frees its connection.
pub struct Permit {
    pub(crate) client: Arc<Client>,
    member: Arc<Membership>,
    /// Gone once the governor has it back.
    grant: Mutex<Option<Box<governor::SitePermit>>>,
    socket: HeldSlot,
    lane: Lane,
}

/// How one request ended.
#[derive(Debug)]
pub enum SendOutcome {
    Answered(Response),
    Failed(Error),
    AttemptFailed(Box<FailedAttempt>),
}

/// A request that was refused, is suspect, gave way, or met a pause or a freeze. Its URL must go
/// back to its run.
#[derive(Debug)]
pub struct FailedAttempt {
    /// For the caller to keep: it is the URL's result if the run later says that the URL failed.
    pub result: Result<Response, Error>,
    pub decision: RetryDecision,
}

/// What the governor decided about a failed attempt. It has no say on one that was never sent.
#[derive(Debug)]
pub struct RetryDecision(pub(super) Option<Box<governor::Requeue>>);

/// The route that a request takes.
pub(crate) enum Via {
    Direct,
    Route(Arc<Route>),
    /// From our own address, for a browser. A redirect is then an answer, for the browser to follow.
    Browser,
}

impl FailedAttempt {
    pub fn status(&self) -> Option<StatusCode> {
        self.result.as_ref().ok().map(|response| response.head.status)
    }
}

impl RetryDecision {
    /// False if the attempt does not count: a pause began while it was connecting, it gave way, or
    /// the process was frozen.
    pub fn was_sent(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_suspect(&self) -> bool {
        self.0.as_ref().is_some_and(|decision| decision.retry == Retry::Undecided)
    }

    /// `None` for an explicit refusal.
    pub fn symptom(&self) -> Option<Symptom> {
        self.0.as_ref()?.symptom()
    }

    pub fn is_refusal(&self) -> bool {
        self.was_sent() && !self.is_suspect()
    }
}

impl SendOutcome {
    fn new(mut result: Result<Response, Error>, decision: Option<governor::Requeue>) -> Self {
        if decision.is_none()
            && !matches!(result, Err(Error::Paused | Error::GaveWay | Error::Frozen))
        {
            return result.map_or_else(Self::Failed, Self::Answered);
        }
        // It may wait long for its diagnosis.
        if let Ok(response) = &mut result {
            response.leave_buffer_budget();
        }
        Self::AttemptFailed(Box::new(FailedAttempt {
            result,
            decision: RetryDecision(decision.map(Box::new)),
        }))
    }

    /// False if the door kept the request from being made.
    pub fn was_requested(&self) -> bool {
        match self {
            Self::Answered(_) => true,
            Self::Failed(error) => !error.was_never_sent(),
            Self::AttemptFailed(attempt) => attempt.decision.was_sent(),
        }
    }
}

impl Permit {
    pub(super) fn new(
        client: Arc<Client>,
        member: Arc<Membership>,
        grant: governor::SitePermit,
        socket: HeldSlot,
        lane: Lane,
    ) -> Self {
        Self { client, member, grant: Mutex::new(Some(Box::new(grant))), socket, lane }
    }

    pub(crate) fn parent(&self) -> Parent {
        Parent::Run(self.member.clone())
    }

    /// Sends one request, to the host for which the permit was given. A redirect is not followed.
    pub fn send(self, request: &Request) -> impl Future<Output = SendOutcome> {
        self.send_via(&Via::Direct, request)
    }

    /// Sends the request, classifies what comes back, and reports that to the governor.
    pub(crate) async fn send_via(self, via: &Via, request: &Request) -> SendOutcome {
        let may_send = || {
            self.client.check(&request.url)?;
            if self.is_revoked() { Err(Error::Paused) } else { Ok(()) }
        };
        let route = if let Via::Route(route) = via { Some(&**route) } else { None };
        let resends = !self.member.shared.governor().expects_resets(self.now());
        let is_known = |symptom| self.site_refuses_with(symptom);

        // A refusal is reported as soon as its head has come, so that the pause begins. Anything
        // else keeps its connection, and so its permit, until its body has come.
        let mut verdict = Verdict::Inconclusive;
        let mut reported = None;
        let is_refusal = &mut |head: &Head| {
            verdict = classify::head(head, self.now());
            if verdict.is_refusal() || matches!(verdict, Verdict::Suspect(seen) if is_known(seen)) {
                reported = Some(self.report(verdict));
            }
            reported.is_some()
        };
        let sent = {
            let stopwatch = &Stopwatch::start();
            let requester = Requester { lane: self.lane, stopwatch };
            let send =
                pin!(self.client.send(request, route, requester, &may_send, resends, is_refusal));
            let send = pin!(freeze::excusing(send));
            self.socket.unless_recalled(stopwatch, send).await.unwrap_or(Err(Error::GaveWay))
        };
        self.note_promptness(&sent);
        if let Some(decision) = reported {
            return SendOutcome::new(sent, decision);
        }
        let response = match sent {
            Ok(response) => response,
            Err(error) if error.was_never_sent() => return SendOutcome::new(Err(error), None),
            Err(error) => {
                let verdict = classify::error(&error).unwrap_or(Verdict::Inconclusive);
                let verdict = self.as_evidence(verdict, via, request);
                return SendOutcome::new(Err(error), self.report(verdict));
            }
        };
        let verdict = classify::response(request, &response, verdict, is_known);
        let verdict = self.as_evidence(verdict, via, request);
        if let Verdict::Answer { firsthand, .. } = verdict
            && is_evidence(via, request)
        {
            self.keep_as_control(request, firsthand && !response.head.status.is_client_error());
        }
        SendOutcome::new(Ok(response), self.report(verdict))
    }

    fn note_promptness(&self, sent: &Result<Response, Error>) {
        let promptness = match sent {
            Err(Error::GaveWay) => Promptness::GaveWay,
            Ok(response) if self.lane == Lane::Ordinary && is_prompt(response) => {
                Promptness::Prompt
            }
            _ => return,
        };
        *self.member.promptness.lock() = promptness;
    }

    /// Hands the verdict to the governor, which decides on a pause, and on another attempt.
    fn report(&self, verdict: Verdict) -> Option<governor::Requeue> {
        let grant = *self.grant.lock().take()?;
        let now = self.now();
        self.member.shared.change(|GovernorState { governor, activity }| {
            let was_paused = governor.memory().paused_until(now).is_some();
            let refusals_before = governor.refusals(None);
            let decision = governor.on_response(grant, verdict, now);
            let status = governor.status(None, now);
            activity.requests += 1;
            activity.refusals += governor.refusals(None) - refusals_before;
            activity.pauses += u64::from(status.pause.is_some() && !was_paused);
            activity.connections = status.connections;
            activity.max_connections = status.max_connections;
            activity.pace = status.pace;
            if let Some(memory) = governor.take_changed_memory() {
                self.client.governors.note_changed(&self.member.shared.site, memory);
            }
            decision
        })
    }

    /// Only a feed check or a crawl, on the direct route, may make the governor suspect a site.
    fn as_evidence(&self, verdict: Verdict, via: &Via, request: &Request) -> Verdict {
        if is_evidence(via, request) {
            return verdict;
        }
        match verdict {
            Verdict::Answer { quota, .. } => Verdict::Answer { quota, firsthand: false },
            Verdict::Suspect(symptom) if !self.site_refuses_with(symptom) => Verdict::Inconclusive,
            verdict => verdict,
        }
    }

    fn keep_as_control(&self, request: &Request, is_strong: bool) {
        if let Some(asked) = self.grant.lock().as_deref().map(governor::SitePermit::request)
            && asked.reputation != Reputation::Control
            && request.body.is_none()
        {
            self.member.controls.lock().add(request, &asked.host, is_strong);
        }
    }

    fn now(&self) -> mannerly_policy::Time {
        self.client.clock.now()
    }

    fn site_refuses_with(&self, symptom: Symptom) -> bool {
        self.member.shared.governor().refuses_with(symptom, self.now())
    }

    fn is_revoked(&self) -> bool {
        let Some(grant) = &*self.grant.lock() else { return false };
        self.member.shared.governor().is_revoked(grant, self.now())
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(grant) = self.grant.get_mut().take() {
            self.member.shared.change(|state| state.governor.give_back(*grant));
        }
    }
}

fn is_evidence(via: &Via, request: &Request) -> bool {
    matches!(via, Via::Direct) && matches!(request.purpose, Purpose::Feed { .. } | Purpose::Audit)
}
