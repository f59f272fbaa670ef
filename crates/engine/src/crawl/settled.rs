//! The targets that are known to be fine.
//!
//! A reference to one can give no finding, and so is not stored. That spares a crawl its menus.

use std::ops::Range;

use foldhash::HashMap;
use mannerly_policy::audit::{Anchor, Facts, Likeness};
use mannerly_policy::crawl::{PageStatus, UrlKey};

use super::link_resolver::CACHE_ENTRIES;
use super::page_result::PageResult;

/// The first are kept, since menus lead to those.
pub(super) const MOST_SETTLED: usize = 2 * CACHE_ENTRIES;
/// 8 MB.
const MOST_ANCHORS: usize = 1 << 21;

#[derive(Default)]
pub(super) struct SettledTargets {
    targets: HashMap<UrlKey, Settled>,
    /// Those of all pages, end to end.
    anchors: Vec<Anchor>,
    pub error_page: Option<Likeness>,
    /// A request is to come that may show the site's error page. Until then, any page may be that.
    pub awaits_error_page: bool,
}

struct Settled {
    likeness: Likeness,
    anchors: Range<u32>,
}

impl SettledTargets {
    /// For a crawl that resumes.
    pub fn new(working_pages: Vec<(UrlKey, Option<Facts>)>, error_page: Option<Likeness>) -> Self {
        let mut settled = Self { error_page, ..Self::default() };
        for (key, facts) in working_pages {
            settled.add_working(key, facts, &[]);
        }
        settled
    }

    pub fn add(&mut self, key: UrlKey, result: &PageResult) {
        // A page with a fingerprint may turn out to be a refusal.
        if result.row.status == PageStatus::Ok
            && result.row.fingerprint.is_none()
            && result.hops == 0
        {
            self.add_working(key, result.row.facts, result.anchors.as_slice());
        }
    }

    pub fn has(&self, key: UrlKey, fragment: Option<&str>) -> bool {
        let Some(Settled { likeness, anchors }) = self.targets.get(&key) else { return false };
        let anchors = &self.anchors[anchors.start as usize..anchors.end as usize];
        !self.awaits_error_page
            && !self.error_page.is_some_and(|error| error.resembles(*likeness))
            && fragment.is_none_or(|fragment| Anchor::is_among(fragment, anchors))
    }

    fn add_working(&mut self, key: UrlKey, facts: Option<Facts>, anchors: &[Anchor]) {
        let page = facts.and_then(Facts::page).unwrap_or_default();
        if page.traits.says_not_found || self.targets.len() >= MOST_SETTLED {
            return;
        }
        let start = self.anchors.len();
        self.anchors.extend(anchors.iter().take(MOST_ANCHORS - start));
        let anchors = start as u32..self.anchors.len() as u32;
        self.targets.insert(key, Settled { likeness: page.likeness, anchors });
    }
}
