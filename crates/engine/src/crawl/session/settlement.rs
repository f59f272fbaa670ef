//! Settles whether an answer is its URL's own, or only says that the session has ended.
//!
//! The crawl makes no other request meanwhile.

use http::HeaderValue;
use mannerly_fetch::{Request, Response};
use mannerly_policy::crawl::UrlKey;
use mannerly_policy::crawl::sign_out::{Answer, Sign};

use super::Session;
use super::answers::answer_of;
use super::client::SessionClient;
use super::state::Moment;
use super::verdict::{SessionTest, Verdict};

/// A page's answer that may be a sign-out.
pub(super) struct Suspicion<'a> {
    pub page: UrlKey,
    pub request: &'a Request,
    pub answer: Answer,
    pub sign: Sign,
    pub cookies_sent: Option<HeaderValue>,
    pub sent_at: Moment,
}

pub(super) enum PageJudgment {
    /// The answer is the page's own.
    Stands,
    /// It was asked for again, and this takes the answer's place.
    Works(Box<Response>),
    /// The page is still pending.
    Void,
}

#[derive(PartialEq)]
pub(super) enum Settlement {
    /// The session lives.
    Stands,
    /// No page that has worked can tell.
    Unknown,
    /// It had ended, and there is a new one now.
    Renewed,
    /// It was renewed before, or has stopped, or the answer was a limiter's.
    Void,
}

impl Session {
    pub(super) async fn judge_page(
        &self,
        client: &SessionClient<'_>,
        suspicion: Suspicion<'_>,
    ) -> PageJudgment {
        let Suspicion { page, request, answer, sign, cookies_sent, sent_at } = suspicion;
        let mut better = match self.settle(client, sign, sent_at).await {
            Settlement::Stands => None,
            Settlement::Unknown => self.try_new_session(client, request, sign, &answer).await,
            Settlement::Renewed if !self.state.lock().first_to_notice.insert(page) => {
                return self.judge_repeated_sign_out(client, request).await;
            }
            Settlement::Renewed | Settlement::Void => return PageJudgment::Void,
        };
        if self.failure().is_some() {
            return PageJudgment::Void;
        }
        if better.is_none() {
            better = self.try_again(client, request, sign, cookies_sent).await;
        }
        better.map_or(PageJudgment::Stands, |response| PageJudgment::Works(Box::new(response)))
    }

    /// One test, and one sign-in, serve all the requests that were in flight together.
    pub(super) async fn settle(
        &self,
        client: &SessionClient<'_>,
        sign: Sign,
        sent_at: Moment,
    ) -> Settlement {
        let now = self.state.lock().moment();
        let was_limited = sign == Sign::Forbidden && self.state.lock().forbidden.has_limiter();
        if self.failure().is_some() || now.sign_ins != sent_at.sign_ins || was_limited {
            Settlement::Void
        } else if now.passed_tests != sent_at.passed_tests {
            Settlement::Stands
        } else {
            self.test(client).await
        }
    }

    /// Looks for a URL that only the session has opened, while it is in doubt that there is one.
    pub(super) async fn settle_doubt(&self, client: &SessionClient<'_>) {
        let next = || self.state.lock().doubt.next_to_try();
        while let Some(url) = next() {
            self.tester(client).is_closed(&url).await;
        }
    }

    pub(super) fn tester<'a>(&'a self, client: &'a SessionClient<'a>) -> SessionTest<'a> {
        let login = self.secrets.login.as_ref();
        SessionTest { client, jar: &self.jar, login, state: &self.state }
    }

    pub(super) async fn test(&self, client: &SessionClient<'_>) -> Settlement {
        match self.tester(client).verdict().await {
            Verdict::SignedIn => {
                self.state.lock().passed_tests += 1;
                return Settlement::Stands;
            }
            Verdict::Unknown => return Settlement::Unknown,
            Verdict::Limited => self.state.lock().forbidden.on_limiter(),
            Verdict::SignedOut(witness, sign) => {
                match self.sign_in_again(client, &witness, sign).await {
                    Ok(()) => return Settlement::Renewed,
                    Err(why) => self.stop(why),
                }
            }
        }
        Settlement::Void
    }

    /// The page may be a sign-out link by another name. It is if it fails in a new session too,
    /// although signing in works.
    async fn judge_repeated_sign_out(
        &self,
        client: &SessionClient<'_>,
        request: &Request,
    ) -> PageJudgment {
        if let Some(response) = self.working(client, request).await {
            return PageJudgment::Works(Box::new(response));
        }
        let mut settlement = self.test(client).await;
        if settlement == Settlement::Renewed {
            settlement = self.test(client).await;
        }
        if settlement == Settlement::Stands { PageJudgment::Stands } else { PageJudgment::Void }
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
        let may_sign_in = self.secrets.login.is_some() && self.state.lock().has_login_worked();
        if may_sign_in && self.state.lock().futile_signs.insert(sign) {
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
        self.state.lock().doubt.turned_away += u64::from(sign != Sign::Forbidden);
        None
    }

    /// The response, if it is the page itself.
    async fn working(&self, client: &SessionClient<'_>, request: &Request) -> Option<Response> {
        let response = client.send(request).await.ok()?;
        let answer = answer_of(&request.url, &response, self.fields())?;
        matches!(answer, Answer::Status(200..300)).then_some(response)
    }
}
