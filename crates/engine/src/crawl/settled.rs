//! The targets that are known to be fine.
//!
//! A reference to one can give no finding, and so is not stored. That spares a crawl its menus.

use foldhash::{HashMap, HashSet};
use mannerly_policy::audit::{Anchor, Facts, Likeness, PageFacts};
use mannerly_policy::crawl::{PageStatus, UrlKey};

use super::link_resolver::CACHE_ENTRIES;
use super::page_result::PageResult;

/// The first are kept, since menus lead to those.
pub(super) const MOST_SETTLED: usize = 2 * CACHE_ENTRIES;

#[derive(Default)]
pub(super) struct SettledTargets {
    /// Each with its likeness, since the site's error page may become known later.
    targets: HashMap<UrlKey, Likeness>,
    anchors: HashSet<(UrlKey, Anchor)>,
    pub error_page: Option<Likeness>,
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
        if result.row.status == PageStatus::Ok && result.fingerprint.is_none() && result.hops == 0 {
            self.add_working(key, result.row.facts, result.anchors.as_slice());
        }
    }

    fn add_working(&mut self, key: UrlKey, facts: Option<Facts>, anchors: &[Anchor]) {
        let page = match facts {
            Some(Facts::Page(page)) => page,
            _ => PageFacts::default(),
        };
        if page.traits.says_not_found || self.targets.len() >= MOST_SETTLED {
            return;
        }
        self.targets.insert(key, page.likeness);
        let room = CACHE_ENTRIES - self.anchors.len();
        self.anchors.extend(anchors.iter().take(room).map(|&anchor| (key, anchor)));
    }

    pub fn has(&self, key: UrlKey, fragment: Option<&str>) -> bool {
        let is_error_page = |&page| self.error_page.is_some_and(|error| error.resembles(page));
        let has_anchor = |anchor| self.anchors.contains(&(key, anchor));
        self.targets.get(&key).is_some_and(|page| !is_error_page(page))
            && (fragment.and_then(Anchor::wanted_by))
                .is_none_or(|wanted| wanted.into_iter().any(has_anchor))
    }
}
