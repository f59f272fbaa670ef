//! How much of a site an audit has checked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Check, Unchecked, Verdict};
use crate::crawl::Counts;

/// Counts URLs: pages, assets and outside links alike.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    /// Those known to be fine or broken.
    pub checked: u64,
    /// The others, by reason.
    #[schema(value_type = UncheckedCounts)]
    pub unchecked: BTreeMap<Unchecked, u64>,
    /// The checks that were skipped. Their URLs are not counted.
    pub left_out: Vec<Check>,
}

/// How many URLs were not checked, by reason.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it gives the map a name in the OpenAPI document")]
struct UncheckedCounts(BTreeMap<Unchecked, u64>);

impl Coverage {
    /// As far as the inventory's counts tell.
    pub fn of_pages(pages: &Counts) -> Self {
        let checked = pages.spent() - pages.out_of_reach();
        let mut coverage = Self { checked, ..Self::default() };
        coverage.add_unchecked(Unchecked::RateLimited, pages.rate_limited);
        coverage.add_unchecked(Unchecked::Challenged, pages.challenged);
        coverage.add_unchecked(Unchecked::Disallowed, pages.disallowed);
        coverage.add_unchecked(Unchecked::Skipped, pages.skipped);
        coverage.add_unchecked(Unchecked::Pending, pages.pending);
        coverage
    }

    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Fine | Verdict::Broken => self.checked += 1,
            Verdict::Unknown(reason) => self.add_unchecked(reason, 1),
        }
    }

    pub fn add_unchecked(&mut self, reason: Unchecked, urls: u64) {
        if urls > 0 {
            *self.unchecked.entry(reason).or_default() += urls;
        }
    }
}
