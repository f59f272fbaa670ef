//! Keeps a crawl signed in: its requests pass here, and none brings back a signed-out result.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderValue;
use mannerly_fetch::{
    Body, Clock, CookieJar, Credentials, FailedAttempt, FetchEnd, Fetched, FirstAttempt, Permit,
    Request, Response, SendOutcome,
};
use mannerly_formats::form::Field;
use mannerly_formats::urls::masked;
use mannerly_policy::Note;
use mannerly_policy::crawl::TargetKind;
use mannerly_policy::crawl::sign_out::{Answer, SIGNED_OUT, Sign};
use mannerly_policy::governor::Symptom;
use mannerly_policy::words::count;
use parking_lot::Mutex;
use tokio::sync::{RwLock, RwLockReadGuard};
use url::Url;

use super::answers::answer_of;
use super::client::SessionClient;
use super::login::Login;
use super::secrets::Secrets;
use super::state::{Moment, SessionState, Stage};
use super::verdict::{SessionTest, Verdict};
use crate::crawl::page_result::response_of;
use crate::crawl::pending_page::PendingPage;

pub(in crate::crawl) struct Session {
    pub jar: CookieJar,
    secrets: Secrets,
    credentials: Option<Credentials>,
    first_wait: Duration,
    clock: Clock,
    /// Each request in flight holds it to read. A test or a sign-in holds it to write, and so has
    /// the site's cookies to itself.
    traffic: RwLock<()>,
    state: Mutex<SessionState>,
    /// Those that were sent here, and that no result accounts for.
    uncounted_requests: AtomicU32,
}

enum Settlement {
    /// The answer is the URL's own.
    Stands,
    /// No page that has worked can tell.
    Unknown,
    /// The crawl has signed in again or has stopped, or it was a limiter's answer.
    Void,
}

impl Session {
    /// `working_pages` are those of a crawl that is resumed.
    pub fn new(
        secrets: Secrets,
        credentials: Option<Credentials>,
        first_wait: Duration,
        clock: Clock,
        working_pages: &[Url],
    ) -> Self {
        let jar = CookieJar::for_site(secrets.site.clone());
        let mut state = SessionState::default();
        if let Some(login) = &secrets.login {
            state.sign_in_pages.add(&login.url);
        }
        for url in working_pages.iter().filter(|url| jar.covers(url)) {
            state.witnesses.add_early(url.clone());
        }
        Self {
            jar,
            secrets,
            credentials,
            first_wait,
            clock,
            traffic: RwLock::default(),
            state: Mutex::new(state),
            uncounted_requests: AtomicU32::new(0),
        }
    }

    /// `None` if the page is still pending: it is to be asked for again, unless the session has
    /// [stopped](Session::failure).
    pub async fn send_page(
        &self,
        page: &PendingPage,
        request: &Request,
        permit: Permit,
    ) -> Option<SendOutcome> {
        let client = self.client(&permit);
        let Some((in_flight, sent_at)) = self.admit() else {
            drop(permit);
            self.wait_for_sign_in(&client).await;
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
        let mut better = None;
        match self.settle(&client, sign, sent_at).await {
            Settlement::Void => return self.discard(),
            Settlement::Stands => {}
            Settlement::Unknown => {
                better = self.try_new_session(&client, request, sign, &answer).await
            }
        }
        if self.failure().is_some() {
            return self.discard();
        }
        if better.is_none() {
            better = self.try_again(&client, request, sign, cookies_sent).await;
        }
        self.state.lock().sign_ins.on_page();
        if let Some(response) = better {
            self.discard();
            outcome = SendOutcome::Answered(response);
        }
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
                self.wait_for_sign_in(&client).await;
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
            if !matches!(self.settle(&client, sign, sent_at).await, Settlement::Void) {
                return Ok(result);
            }
            let requests = result.map_or(1, |fetched| fetched.requests);
            self.uncounted_requests.fetch_add(requests, Ordering::Relaxed);
        }
    }

    /// Why the crawl cannot go on, if it cannot.
    pub fn failure(&self) -> Option<Note> {
        match &self.state.lock().stage {
            Stage::Stopped(why) => Some(why.clone()),
            _ => None,
        }
    }

    pub fn take_request_count(&self) -> u32 {
        self.uncounted_requests.swap(0, Ordering::Relaxed)
    }

    pub fn advice(&self) -> Option<Note> {
        let state = self.state.lock();
        let remedy = match self.secrets.login {
            Some(_) => "check --login-field",
            None => "export the cookies again",
        };
        (state.turned_away > 0 && !state.witnesses.has_proven()).then(|| {
            let advice = format!(
                "{} asked for a sign-in, and each page that was tried without the session worked \
                 as well, so the crawl may not have been signed in. If they should be open to \
                 this user, {remedy}.",
                count(state.turned_away, "URL"),
            );
            Note::new("sign_in_unproven", advice)
        })
    }

    /// `None` unless the crawl is signed in, and no test is under way.
    fn admit(&self) -> Option<(RwLockReadGuard<'_, ()>, Moment)> {
        let in_flight = self.traffic.try_read().ok()?;
        let state = self.state.lock();
        matches!(state.stage, Stage::SignedIn).then(|| (in_flight, state.moment()))
    }

    /// The crawl's first request signs in for all.
    async fn wait_for_sign_in(&self, client: &SessionClient<'_>) {
        let is_first = || matches!(self.state.lock().stage, Stage::BeforeSignIn);
        if !is_first() {
            return drop(self.traffic.read().await);
        }
        let _alone = self.traffic.write().await;
        if is_first()
            && let Err(why) = self.sign_in(client).await
        {
            self.stop(why);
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
        let Some(sign) = state.suspicion(url, &answer) else {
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

    /// One test, and one sign-in, serve all the requests that were in flight together.
    async fn settle(&self, client: &SessionClient<'_>, sign: Sign, sent_at: Moment) -> Settlement {
        let now = self.state.lock().moment();
        if self.failure().is_some() || now.sign_ins != sent_at.sign_ins {
            return Settlement::Void;
        }
        if sign == Sign::Forbidden && self.state.lock().forbidden.has_limiter() {
            return Settlement::Void;
        }
        if now.passed_tests != sent_at.passed_tests {
            return Settlement::Stands;
        }
        let login = self.secrets.login.as_ref();
        match (SessionTest { client, jar: &self.jar, login, state: &self.state }).verdict().await {
            Verdict::SignedIn => {
                self.state.lock().passed_tests += 1;
                return Settlement::Stands;
            }
            Verdict::Unknown => return Settlement::Unknown,
            Verdict::Limited => self.state.lock().forbidden.on_limiter(),
            Verdict::SignedOut(witness, sign) => {
                if let Err(why) = self.sign_in_again(client, &witness, sign).await {
                    self.stop(why);
                }
            }
        }
        Settlement::Void
    }

    /// The session lives, but the site may have turned away a cookie that it had just replaced, or
    /// a 403 may be a limiter's. Returns the page if it works now.
    async fn try_again(
        &self,
        client: &SessionClient<'_>,
        request: &Request,
        sign: Sign,
        cookies_sent: Option<HeaderValue>,
    ) -> Option<Response> {
        if self.jar.header(&request.url) != cookies_sent
            && let Some(response) = self.working(client, request).await
        {
            return Some(response);
        }
        if sign != Sign::Forbidden {
            return None;
        }
        if self.state.lock().forbidden.needs_pause() {
            tokio::time::sleep(self.first_wait).await;
        }
        let response = self.working(client, request).await;
        match response {
            Some(_) => self.state.lock().forbidden.on_recovered(),
            None => self.state.lock().forbidden.on_confirmed(),
        }
        response
    }

    /// With no witness, only a new session can tell. That is tried once for each kind of sign.
    /// Returns the page if it works then.
    async fn try_new_session(
        &self,
        client: &SessionClient<'_>,
        request: &Request,
        sign: Sign,
        answer: &Answer,
    ) -> Option<Response> {
        if sign == Sign::RedirectElsewhere {
            return None;
        }
        if self.secrets.login.is_some() && self.state.lock().futile_signs.insert(sign) {
            if let Err(why) = self.sign_in_again(client, &request.url, sign).await {
                self.stop(why);
                return None;
            }
            if let Some(response) = self.working(client, request).await {
                let mut state = self.state.lock();
                state.futile_signs.remove(&sign);
                state.prove(&request.url, answer);
                return Some(response);
            }
        }
        self.state.lock().turned_away += u64::from(sign != Sign::Forbidden);
        None
    }

    /// The response, if it is the page itself.
    async fn working(&self, client: &SessionClient<'_>, request: &Request) -> Option<Response> {
        let response = client.send(request).await.ok()?;
        let answer = answer_of(&request.url, &response, self.fields())?;
        matches!(answer, Answer::Status(200..300)).then_some(response)
    }

    /// `url` has given the `sign` that calls for it.
    async fn sign_in_again(
        &self,
        client: &SessionClient<'_>,
        url: &Url,
        sign: Sign,
    ) -> Result<(), Note> {
        let evidence = format!("{} {sign}", masked(url));
        let (has_had_page, may_repeat, has_worked) = {
            let state = self.state.lock();
            let has_worked = state.is_confirmed || state.witnesses.has_proven();
            (state.sign_ins.has_had_page(), state.sign_ins.may_repeat(), has_worked)
        };
        let signed_out = |why: &str| {
            let message = format!(
                "the site has signed the crawl out ({evidence}), and its other pages are pending; \
                 {why}, and go on with `mannerly crawls resume last`"
            );
            Note::new(SIGNED_OUT, message)
        };
        let Some(login) = &self.secrets.login else {
            let file = self.secrets.cookie_file.clone().unwrap_or_default();
            let remedy = format!("sign in again, export the cookies to {}", file.display());
            return Err(signed_out(&remedy));
        };
        if !has_had_page || !has_worked {
            return Err(login.rejected(&evidence));
        }
        if !may_repeat {
            return Err(signed_out("signing in again opens no page, so look into the account"));
        }
        self.sign_in(client).await.map_err(|cause| signed_out(&cause.message))
    }

    /// Each sign-in starts as a new browser would, with only the cookies of the file.
    async fn sign_in(&self, client: &SessionClient<'_>) -> Result<(), Note> {
        let jar = CookieJar::for_all_sites();
        for cookie in &self.secrets.cookies {
            jar.import(cookie, self.clock.now());
        }
        match &self.secrets.login {
            Some(login) => self.submit(login, client, &jar).await?,
            None => self.jar.replace_with(&jar),
        }
        let mut state = self.state.lock();
        state.sign_ins.on_sign_in();
        state.stage = Stage::SignedIn;
        Ok(())
    }

    async fn submit(
        &self,
        login: &Login,
        client: &SessionClient<'_>,
        jar: &CookieJar,
    ) -> Result<(), Note> {
        let signed_in = login.sign_in(client, jar).await?;
        self.jar.replace_with(jar);
        if self.jar.is_empty() {
            return Err(login.rejected(format!("it set no cookie for {}", self.secrets.site)));
        }
        let mut state = self.state.lock();
        state.is_confirmed = signed_in.is_confirmed;
        if let Some(url) = &signed_in.form_url {
            state.sign_in_pages.add(url);
        }
        if let Some(url) = signed_in.landing.filter(|url| self.jar.covers(url)) {
            state.witnesses.add_early(url);
        }
        Ok(())
    }

    fn stop(&self, why: Note) {
        self.state.lock().stage = Stage::Stopped(why);
    }

    /// For a response that becomes no result.
    fn discard(&self) -> Option<SendOutcome> {
        self.uncounted_requests.fetch_add(1, Ordering::Relaxed);
        None
    }

    fn client(&self, permit: &Permit) -> SessionClient<'_> {
        SessionClient {
            queue: permit.ahead_of_queue(),
            credentials: self.credentials.as_ref(),
            first_wait: self.first_wait,
            requests: &self.uncounted_requests,
        }
    }

    fn fields(&self) -> &[Field] {
        self.secrets.login.as_ref().map_or(&[], |login| &login.fields)
    }
}

/// The test that a response waits for needs buffers too.
fn leave_buffer_budget(outcome: &mut SendOutcome) {
    if let SendOutcome::Answered(Response { body: Body::Read(bytes), .. }) = outcome {
        *bytes = Bytes::copy_from_slice(bytes);
    }
}
