//! The targets that are known to be fine.
//!
//! A reference to one can give no finding, and so is not stored. That spares a crawl its menus.

use foldhash::{HashMap, HashSet};
use mannerly_policy::audit::{Anchor, Facts, Likeness};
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
    pub fn new(working_pages: Vec<UrlKey>, error_page: Option<Likeness>) -> Self {
        let targets = working_pages.into_iter().map(|key| (key, Likeness::default())).collect();
        Self { targets, error_page, anchors: HashSet::default() }
    }

    pub fn add(&mut self, key: UrlKey, result: &PageResult) {
        let page = match result.row.facts {
            Some(Facts::Page(page)) => page,
            _ => Default::default(),
        };
        // A page with a fingerprint may turn out to be a refusal.
        let is_fine = result.row.status == PageStatus::Ok
            && result.fingerprint.is_none()
            && result.hops == 0
            && !page.traits.says_not_found;
        if !is_fine || self.targets.len() >= MOST_SETTLED {
            return;
        }
        self.targets.insert(key, page.likeness);
        let room = CACHE_ENTRIES - self.anchors.len();
        self.anchors.extend(result.anchors.as_slice().iter().take(room).map(|&at| (key, at)));
    }

    pub fn has(&self, key: UrlKey, fragment: Option<&str>) -> bool {
        let is_error_page = |&page| self.error_page.is_some_and(|error| error.resembles(page));
        let has_anchor = |anchor| self.anchors.contains(&(key, anchor));
        self.targets.get(&key).is_some_and(|page| !is_error_page(page))
            && (fragment.and_then(Anchor::wanted_by))
                .is_none_or(|wanted| wanted.into_iter().any(has_anchor))
    }
}
