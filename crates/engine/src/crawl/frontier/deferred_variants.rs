//! What the frontier remembers of the query variants that wait to be chosen.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mannerly_policy::crawl::UrlKey;

use crate::crawl::link_resolver::CACHE_ENTRIES;

/// The variants of one path at one depth.
pub(super) type VariantGroup = (u32, UrlKey);

pub(super) struct DeferredVariants {
    /// False spares a crawl without query variants the search for them.
    pub may_exist: bool,
    /// A page that they were last found to wait for.
    pub wait_for: Option<UrlKey>,
    /// The depth whose variants have been chosen in part.
    pub choosing: Option<u32>,
    /// How many each group has at least.
    pub sizes: HashMap<VariantGroup, u64>,
    /// The groups that have grown to `crowd`.
    pub crowded: Vec<VariantGroup>,
    /// For a group that was crowded, the shortest URL that it had no room for.
    pub first_spare: BTreeMap<VariantGroup, String>,
    crowd: u64,
}

impl DeferredVariants {
    pub fn new(crowd: u64) -> Self {
        let (wait_for, choosing, sizes, crowded, first_spare) = Default::default();
        Self { may_exist: true, wait_for, choosing, sizes, crowded, first_spare, crowd }
    }

    pub fn add(&mut self, depth: u32, path: UrlKey) {
        self.may_exist = true;
        if self.sizes.len() >= CACHE_ENTRIES {
            self.sizes.clear();
        }
        let size = self.sizes.entry((depth, path)).or_default();
        *size += 1;
        if *size == self.crowd {
            self.crowded.push((depth, path));
        }
    }

    /// All at this depth have been chosen.
    pub fn forget(&mut self, depth: u32) {
        self.sizes.retain(|group, _| group.0 != depth);
        self.first_spare.retain(|group, _| group.0 != depth);
    }
}
