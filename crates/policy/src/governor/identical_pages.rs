//! Short pages with no links, which several URLs return alike: a limiter's notice, or harmless.

use std::collections::{BTreeMap, BTreeSet};

use super::Fingerprint;
use crate::crawl::UrlKey;

const SEVERAL: usize = 3;
/// Bounds the memory of a site whose short pages all differ.
const MOST_RARE: usize = 1024;

/// The URLs that returned each such page, until one of them has been asked again.
#[derive(Debug, Default)]
pub struct IdenticalPages {
    groups: BTreeMap<Fingerprint, Vec<UrlKey>>,
    /// How many groups were left when the rare ones were last dropped.
    kept: usize,
    asked_again: BTreeSet<Fingerprint>,
}

impl IdenticalPages {
    /// Returns whether the page is in doubt now.
    pub fn add(&mut self, page: Fingerprint, url: UrlKey) -> bool {
        if self.asked_again.contains(&page) {
            return false;
        }
        if self.groups.len() >= self.kept + MOST_RARE {
            self.groups.retain(|_, urls| urls.len() >= SEVERAL);
            self.kept = self.groups.len();
        }
        let urls = self.groups.entry(page).or_default();
        urls.push(url);
        urls.len() >= SEVERAL
    }

    /// Takes out the pages that are to be asked for again, each with all of its URLs.
    pub fn take_doubtful(&mut self) -> Vec<(Fingerprint, Vec<UrlKey>)> {
        let doubtful: Vec<_> =
            self.groups.extract_if(.., |_, urls| urls.len() >= SEVERAL).collect();
        self.asked_again.extend(doubtful.iter().map(|&(page, _)| page));
        doubtful
    }
}
