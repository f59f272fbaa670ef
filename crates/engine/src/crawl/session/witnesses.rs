//! The pages that can tell whether a session still lives.

use std::collections::VecDeque;

use url::Url;

const MOST_CANDIDATES: usize = 8;
/// After so many pages that strangers get too, the site is taken to be mostly open.
const MOST_OPEN_PAGES: usize = 16;

#[derive(Default)]
pub(super) struct Witnesses {
    /// It has worked, and is closed to strangers.
    proven: Option<Url>,
    /// Pages that have worked. The last is tried first.
    candidates: VecDeque<Url>,
    /// Known before any page was fetched. These are tried last, and no later page displaces them.
    early: Vec<Url>,
    open_pages: usize,
}

impl Witnesses {
    pub fn add(&mut self, url: &Url) {
        if self.candidates.len() == MOST_CANDIDATES {
            self.candidates.pop_front();
        }
        self.candidates.push_back(url.clone());
    }

    pub fn add_early(&mut self, url: Url) {
        if !self.early.contains(&url) && self.proven.is_none() {
            self.early.push(url);
        }
    }

    pub fn prove(&mut self, url: Url) {
        self.proven = Some(url);
    }

    pub fn is_proven(&self, url: &Url) -> bool {
        self.proven.as_ref() == Some(url)
    }

    pub fn has_proven(&self) -> bool {
        self.proven.is_some()
    }

    /// Whether an ordinary redirect is still a reason to ask them. Once one is proven, it is known
    /// where the site sends strangers.
    pub fn are_sought(&self) -> bool {
        self.proven.is_none() && self.open_pages < MOST_OPEN_PAGES
    }

    /// For one that strangers get too, or that no longer works.
    pub fn dismiss(&mut self, url: &Url) {
        self.proven.take_if(|proven| proven == url);
        self.candidates.retain(|candidate| candidate != url);
        self.early.retain(|candidate| candidate != url);
        self.open_pages += 1;
    }

    /// In the order in which to ask them.
    pub fn to_ask(&self) -> Vec<Url> {
        let most = if self.open_pages < MOST_OPEN_PAGES { usize::MAX } else { 1 };
        let unproven = self.candidates.iter().rev().chain(&self.early).take(most);
        self.proven.iter().chain(unproven).cloned().collect()
    }
}
