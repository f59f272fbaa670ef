//! A crawl that signs in, by a cookie file or by the site's form.
//!
//! Start reading at `Session::send_page`. `Login::sign_in` submits the form, and
//! `Session::settle` finds out whether the site has signed the crawl out.

mod answers;
mod client;
mod login;
mod requests;
mod secrets;
mod settlement;
mod sign_in;
mod state;
mod verdict;
mod witnesses;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use mannerly_fetch::{Clock, CookieJar, Credentials};
use mannerly_formats::form::Field;
use mannerly_policy::Note;
use mannerly_policy::words::count;
use parking_lot::Mutex;
pub(super) use secrets::{Secrets, SignInOptions};
use state::{SessionState, Stage};
use tokio::sync::RwLock;
use url::Url;

pub(super) struct Session {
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

    fn stop(&self, why: Note) {
        self.state.lock().stage = Stage::Stopped(why);
    }

    fn fields(&self) -> &[Field] {
        self.secrets.login.as_ref().map_or(&[], |login| &login.fields)
    }
}
