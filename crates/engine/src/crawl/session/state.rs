//! What a session knows of itself and of its site.

use std::collections::HashSet;

use mannerly_policy::Note;
use mannerly_policy::crawl::UrlKey;
use mannerly_policy::crawl::sign_out::{Answer, ForbiddenPages, Sign, SignInPages, SignIns};
use url::Url;

use super::doubt::Doubt;
use super::witnesses::Witnesses;

#[derive(Default)]
pub(super) struct SessionState {
    pub stage: Stage,
    pub sign_ins: SignIns,
    /// Of the latest sign-in.
    pub is_confirmed: bool,
    pub sign_in_pages: SignInPages,
    pub witnesses: Witnesses,
    /// How often a witness has shown that the session lives.
    pub passed_tests: u64,
    /// The signs that a page gave again right after a sign-in.
    pub futile_signs: HashSet<Sign>,
    /// The pages whose answers have each led to a new sign-in.
    pub first_to_notice: HashSet<UrlKey>,
    pub forbidden: ForbiddenPages,
    /// A robots.txt that gave a stranger something other than 403.
    pub open_robots: Option<Url>,
    pub doubt: Doubt,
}

#[derive(Default)]
pub(super) enum Stage {
    #[default]
    BeforeSignIn,
    SignedIn,
    Stopped(Note),
}

/// How the session stood when a request was sent.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub sign_ins: u32,
    pub passed_tests: u64,
}

impl SessionState {
    pub fn moment(&self) -> Moment {
        Moment { sign_ins: self.sign_ins.count, passed_tests: self.passed_tests }
    }

    /// A password that may be wrong is not sent again.
    pub fn has_login_worked(&self) -> bool {
        self.is_confirmed || self.witnesses.has_proven()
    }

    pub fn sign(&self, url: &Url, answer: &Answer) -> Option<Sign> {
        let sign = self.sign_in_pages.sign(url, answer);
        sign.filter(|&sign| sign != Sign::Forbidden || !self.forbidden.has_limiter())
    }

    /// As [`SessionState::sign`], for a URL that has not worked before.
    pub fn suspicion(&self, url: &Url, answer: &Answer) -> Option<Sign> {
        let sign = self.sign(url, answer);
        sign.filter(|&sign| sign != Sign::RedirectElsewhere || self.witnesses.are_sought())
    }

    /// Takes `url` as the witness, since it gave this `answer` without a session.
    pub fn prove(&mut self, url: &Url, answer: &Answer) {
        self.witnesses.prove(url.clone());
        self.doubt.is_dispelled = true;
        if let Answer::Redirect(target) = answer {
            self.sign_in_pages.add(target);
        }
    }
}
