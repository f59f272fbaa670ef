//! The crawl's requests pass here, and none brings back a signed-out result.

use std::sync::atomic::Ordering;

use mannerly_fetch::{
    FailedAttempt, FetchEnd, Fetched, FirstAttempt, Permit, Request, SendOutcome,
};
use mannerly_policy::Note;
use mannerly_policy::crawl::TargetKind;
use mannerly_policy::crawl::sign_out::{Answer, Sign};
use mannerly_policy::governor::Symptom;
use tokio::sync::RwLockReadGuard;
use url::Url;

use super::Session;
use super::answers::{answer_of, forms_of};
use super::client::SessionClient;
use super::settlement::{PageJudgment, Settlement, Suspicion};
use super::state::{Moment, Stage};
use crate::crawl::page_result::response_of;
use crate::crawl::pending_page::PendingPage;

impl Session {
    /// `None` if the page is still pending: it is to be asked for again, unless the session has
    /// [stopped](Session::failure).
    pub async fn send_page(
        &self,
        page: &PendingPage,
        request: &Request,
        permit: Permit,
    ) -> Option<SendOutcome> {
        let client = self.client(&permit);
        let mut outcome = self.send_signed_in(&client, page, request, permit).await?;
        self.weigh(page, request, &outcome);
        if self.state.lock().doubt.stands() {
            leave_buffer_budget(&mut outcome);
            self.settle_doubt(&client).await;
        }
        Some(outcome)
    }

    async fn send_signed_in(
        &self,
        client: &SessionClient<'_>,
        page: &PendingPage,
        request: &Request,
        permit: Permit,
    ) -> Option<SendOutcome> {
        let Some((in_flight, sent_at)) = self.admit() else {
            drop(permit);
            self.wait_for_sign_in(client, &request.url).await;
            return None;
        };
        let url = &request.url;
        let has_limiter = self.state.lock().forbidden.has_limiter();
        let expects_forbidden = (!has_limiter).then(FirstAttempt::default);
        let cookies_sent = self.jar.header(url);
        let mut outcome = permit.send(&Request { expects_forbidden, ..request.clone() }).await;
        let Some((answer, sign)) = self.examine(page, url, &outcome) else { return Some(outcome) };
        drop(in_flight);
        leave_buffer_budget(&mut outcome);

        let _alone = self.traffic.write().await;
        let suspicion = Suspicion { page: page.key, request, answer, sign, cookies_sent, sent_at };
        match self.judge_page(client, suspicion).await {
            PageJudgment::Stands => {}
            PageJudgment::Works(response) => outcome = SendOutcome::Answered(*response),
            PageJudgment::Void => {
                self.count_discarded(1);
                return None;
            }
        }
        self.state.lock().sign_ins.on_page();
        Some(outcome)
    }

    /// As [`Permit::fetch`], for a robots.txt or a sitemap. The error is why the session stopped.
    pub async fn fetch_file(
        &self,
        request: Request,
        permit: Permit,
    ) -> Result<Result<Fetched, Box<FailedAttempt>>, Note> {
        let client = self.client(&permit);
        let mut permit = Some(permit);
        loop {
            let Some((in_flight, sent_at)) = self.admit() else {
                permit = None;
                self.wait_for_sign_in(&client, &request.url).await;
                self.failure().map_or(Ok(()), Err)?;
                continue;
            };
            let result = match permit.take() {
                Some(permit) => permit.fetch(request.clone()).await,
                None => Ok(Fetched { requests: 0, ..client.fetch(request.clone()).await }),
            };
            let Some(sign) = self.examine_file(&request.url, &result) else { return Ok(result) };
            drop(in_flight);

            let _alone = self.traffic.write().await;
            let settlement = self.settle(&client, sign, sent_at).await;
            if matches!(settlement, Settlement::Stands | Settlement::Unknown) {
                return Ok(result);
            }
            self.count_discarded(result.map_or(1, |fetched| fetched.requests));
        }
    }

    /// `None` unless the crawl is signed in, and no test is under way.
    fn admit(&self) -> Option<(RwLockReadGuard<'_, ()>, Moment)> {
        let in_flight = self.traffic.try_read().ok()?;
        let state = self.state.lock();
        matches!(state.stage, Stage::SignedIn).then(|| (in_flight, state.moment()))
    }

    /// The crawl's first request, which is for `url`, signs in for all.
    async fn wait_for_sign_in(&self, client: &SessionClient<'_>, url: &Url) {
        let is_first = || matches!(self.state.lock().stage, Stage::BeforeSignIn);
        if !is_first() {
            return drop(self.traffic.read().await);
        }
        let _alone = self.traffic.write().await;
        if !is_first() {
            return;
        }
        if self.secrets.login.is_none() {
            self.tester(client).try_robots_as_stranger(url).await;
        }
        if let Err(why) = self.sign_in(client).await {
            self.stop(why);
        } else if self.is_resumed && self.test(client).await == Settlement::Stands {
            // The next page may be a sign-out link, which must not discredit the password.
            self.state.lock().sign_ins.on_page();
        }
    }

    /// Notes what a page's own answer says for or against there being a session at all.
    fn weigh(&self, page: &PendingPage, request: &Request, outcome: &SendOutcome) {
        let (url, Ok(response)) = (&request.url, response_of(outcome)) else { return };
        if page.is_post() || self.state.lock().doubt.is_dispelled {
            return;
        }
        let seeks_offer = self.state.lock().doubt.seeks_sign_out_offer();
        let offers_sign_out = seeks_offer && forms_of(url, response).offers_sign_out;
        let answer = answer_of(url, response, self.fields());
        let mut state = self.state.lock();
        let is_forbidden = page.kind == TargetKind::Page && !state.forbidden.has_limiter();
        state.doubt.was_offered_sign_out |= offers_sign_out;
        match answer {
            Some(Answer::SignInForm) => state.doubt.has_met_barrier = true,
            Some(Answer::Status(403)) if is_forbidden => state.doubt.has_met_barrier = true,
            Some(Answer::Status(200..300)) => state.doubt.on_working(url),
            _ => {}
        }
    }

    /// Returns the sign that a page's answer gives, or else takes the page as a possible witness.
    fn examine(
        &self,
        page: &PendingPage,
        url: &Url,
        outcome: &SendOutcome,
    ) -> Option<(Answer, Sign)> {
        let answer = answer_of(url, response_of(outcome).ok()?, self.fields())?;
        let mut state = self.state.lock();
        if let SendOutcome::AttemptFailed(attempt) = outcome
            && attempt.decision.is_refusal()
        {
            if attempt.decision.symptom() == Some(Symptom::Status(403)) {
                state.forbidden.on_limiter();
            }
            return None;
        }
        let is_page = page.kind == TargetKind::Page;
        // A script's POST is often forbidden or redirected for reasons of its own, and is not repeated.
        let Some(sign) = state.suspicion(url, &answer).filter(|_| !page.is_post()) else {
            state.sign_ins.on_page();
            if is_page && matches!(answer, Answer::Status(200)) {
                state.witnesses.add(url);
            }
            return None;
        };
        if is_page && page.depth == 0 && sign != Sign::RedirectElsewhere {
            // The start page is what the user expects the session to open.
            state.witnesses.add_early(url.clone());
        }
        Some((answer, sign))
    }

    fn examine_file(
        &self,
        url: &Url,
        result: &Result<Fetched, Box<FailedAttempt>>,
    ) -> Option<Sign> {
        let answer = match result {
            Ok(Fetched { redirects, .. }) if let Some(first) = redirects.first() => {
                Answer::Redirect(first.to.clone())
            }
            Ok(Fetched { end: FetchEnd::Answered(response), .. }) => {
                answer_of(url, response, self.fields())?
            }
            Err(attempt) if attempt.decision.is_suspect() => {
                answer_of(url, attempt.result.as_ref().ok()?, self.fields())?
            }
            _ => return None,
        };
        let state = self.state.lock();
        // Many sites answer so for a robots.txt that they lack, and the first page will tell.
        state.suspicion(url, &answer).filter(|_| state.sign_ins.has_had_page())
    }

    fn client(&self, permit: &Permit) -> SessionClient<'_> {
        SessionClient {
            queue: permit.ahead_of_queue(),
            credentials: self.credentials.as_ref(),
            first_wait: self.first_wait,
            requests: &self.uncounted_requests,
        }
    }

    /// For responses that become no result.
    fn count_discarded(&self, requests: u32) {
        self.uncounted_requests.fetch_add(requests, Ordering::Relaxed);
    }
}

/// The test that a response waits for needs buffers too.
fn leave_buffer_budget(outcome: &mut SendOutcome) {
    if let SendOutcome::Answered(response) = outcome {
        response.leave_buffer_budget();
    }
}
