//! Asks the witnesses whether the session still lives.

use http::HeaderValue;
use http::header::CACHE_CONTROL;
use mannerly_fetch::CookieJar;
use mannerly_formats::form::Field;
use mannerly_formats::robots;
use mannerly_policy::crawl::sign_out::{Answer, Sign};
use parking_lot::Mutex;
use url::Url;

use super::answers::answer_of;
use super::client::SessionClient;
use super::login::Login;
use super::state::SessionState;

pub(super) enum Verdict {
    SignedIn,
    /// With the page that shows it, and how.
    SignedOut(Url, Sign),
    /// A limiter answers 403.
    Limited,
    /// Every page that has worked is open to strangers too.
    Unknown,
}

/// The crawl makes no other request meanwhile.
pub(super) struct SessionTest<'a> {
    pub client: &'a SessionClient<'a>,
    pub jar: &'a CookieJar,
    pub login: Option<&'a Login>,
    pub state: &'a Mutex<SessionState>,
}

impl SessionTest<'_> {
    pub async fn verdict(&self) -> Verdict {
        let witnesses = self.state.lock().witnesses.to_ask();
        for url in witnesses {
            match self.ask(&url, Some(self.jar)).await {
                Some((_, Some(Sign::Forbidden))) if self.is_limited(&url).await => {
                    return Verdict::Limited;
                }
                Some((answer, Some(sign))) => {
                    self.state.lock().prove(&url, &answer);
                    return Verdict::SignedOut(url, sign);
                }
                Some((Answer::Status(200..300), None)) if self.is_closed(&url).await => {
                    return Verdict::SignedIn;
                }
                _ => self.state.lock().witnesses.dismiss(&url),
            }
        }
        Verdict::Unknown
    }

    /// Whether strangers are turned away from it.
    pub async fn is_closed(&self, url: &Url) -> bool {
        if self.state.lock().witnesses.is_proven(url) {
            return true;
        }
        let Some((answer, Some(_))) = self.ask(url, None).await else { return false };
        self.state.lock().prove(url, &answer);
        true
    }

    /// A limiter's 403 passes with time, and while it lasts it meets the pages for strangers too.
    async fn is_limited(&self, witness: &Url) -> bool {
        let for_strangers = match self.login {
            Some(login) => Some(login.url.clone()),
            None => witness.join(robots::PATH).ok(),
        };
        for wait in self.client.waits() {
            tokio::time::sleep(wait).await;
            match self.ask(witness, Some(self.jar)).await {
                Some((_, Some(Sign::Forbidden))) => {}
                Some((_, Some(_))) => return false,
                _ => return true,
            }
            if let Some(url) = &for_strangers
                && !matches!(self.ask(url, None).await, Some((Answer::Status(403), _)))
            {
                return false;
            }
        }
        // A site may forbid strangers its robots.txt, but not its form.
        self.login.is_some() || self.state.lock().open_robots == for_strangers
    }

    /// Without a form, only robots.txt can tell a lasting block from a sign-out, and only if it is
    /// known to be open to strangers at other times.
    pub async fn try_robots_as_stranger(&self, page: &Url) {
        let Ok(url) = page.join(robots::PATH) else { return };
        let answer = self.ask(&url, None).await;
        let is_open = answer.is_some_and(|(answer, _)| !matches!(answer, Answer::Status(403)));
        self.state.lock().open_robots = is_open.then_some(url);
    }

    /// `None` if the site itself gave no answer.
    async fn ask(&self, url: &Url, jar: Option<&CookieJar>) -> Option<(Answer, Option<Sign>)> {
        let mut request = self.client.get(url, jar);
        request.headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        let response = self.client.send(&request).await.ok()?;
        let fields: &[Field] = self.login.map_or(&[], |login| &login.fields);
        let answer = answer_of(url, &response, fields)?;
        let sign = self.state.lock().sign(url, &answer);
        Some((answer, sign))
    }
}
