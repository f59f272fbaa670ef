//! A crawl that signs in, by a cookie file or by the site's form.
//!
//! Start reading at `Session::send_page`. `Login::sign_in` submits the form, and
//! `Session::settle` finds out whether the site has signed the crawl out.

mod answers;
mod client;
mod doubt;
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
    is_resumed: bool,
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
            state.doubt.on_working(url);
        }
        let is_resumed = !working_pages.is_empty();
        state.doubt.is_sample = is_resumed;
        Self {
            jar,
            secrets,
            credentials,
            first_wait,
            clock,
            is_resumed,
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

    /// Why a crawl that has nothing left to request has failed, if it has.
    pub fn failure_at_end(&self) -> Option<Note> {
        self.failure().or_else(|| {
            let state = self.state.lock();
            let is_rejected = state.doubt.is_certain() && !state.is_confirmed;
            let login = self.secrets.login.as_ref().filter(|_| is_rejected)?;
            Some(
                login.rejected("it still asks for a sign-in, and strangers get every page it gave"),
            )
        })
    }

    /// Why the crawl may have seen only what strangers see, if it may.
    pub fn doubt(&self) -> Option<Note> {
        let doubt = &self.state.lock().doubt;
        let cause = match doubt.turned_away {
            0 => "The site showed its sign-in form or forbade a page".to_owned(),
            urls => format!("{} asked for a sign-in", count(urls, "URL")),
        };
        let remedy = match self.secrets.login {
            Some(_) => "Check --login-field",
            None => "Export the cookies again",
        };
        let advice = format!(
            "{cause}, and each page that was tried without the session worked as well, so the \
             crawl may not have been signed in, and the results are incomplete. {remedy}, or \
             --exclude the pages that are not for this user, and start a new crawl."
        );
        doubt.stands().then(|| Note::new("sign_in_unproven", advice))
    }

    fn stop(&self, why: Note) {
        self.state.lock().stage = Stage::Stopped(why);
    }

    fn fields(&self) -> &[Field] {
        self.secrets.login.as_ref().map_or(&[], |login| &login.fields)
    }
}
