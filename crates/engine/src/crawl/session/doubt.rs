//! Whether a crawl was ever signed in, on a site whose first pages strangers get too.

use url::Url;

/// Each may cost a request as a stranger.
const MOST_KEPT: usize = 500;

#[derive(Default)]
pub(super) struct Doubt {
    /// The pages that asked for a sign-in while no witness could tell why.
    pub turned_away: u64,
    /// A page was the sign-in form, or forbidden. Both happen to members too.
    pub has_met_barrier: bool,
    pub was_offered_sign_out: bool,
    /// A URL that has worked is closed to strangers.
    pub is_dispelled: bool,
    /// Some URLs that have worked are not kept.
    pub is_sample: bool,
    /// The URLs that have worked, and were not asked for as a stranger yet.
    untried: Vec<Url>,
    kept: usize,
}

impl Doubt {
    pub fn stands(&self) -> bool {
        let has_cause =
            self.turned_away > 0 || (self.has_met_barrier && !self.was_offered_sign_out);
        has_cause && !self.is_dispelled
    }

    /// Strangers get every URL that has worked.
    pub fn is_certain(&self) -> bool {
        self.stands() && !self.is_sample && self.untried.is_empty()
    }

    pub fn seeks_sign_out_offer(&self) -> bool {
        !self.is_dispelled && !self.was_offered_sign_out && self.kept < MOST_KEPT
    }

    pub fn on_working(&mut self, url: &Url) {
        if self.kept < MOST_KEPT {
            self.kept += 1;
            self.untried.push(url.clone());
        } else {
            self.is_sample = true;
        }
    }

    pub fn next_to_try(&mut self) -> Option<Url> {
        if self.stands() { self.untried.pop() } else { None }
    }
}
