//! What a crawl decides: which URLs belong to it, what became of each, and what to say about it.

mod advice;
mod diff;
mod echoes;
mod facets;
mod folder;
mod key;
pub mod outage;
mod pattern;
pub mod recurrence;
mod scope;
mod stall;
mod status;
mod tally;
mod traps;
mod url_map;

pub use advice::{CrawlAccount, Skipped, advice};
pub use diff::{
    ChangeKind, Claim, CrawlExtent, Difference, DifferenceField, HopComparison, LinkSearch,
    PageSnapshot, ReadState, SitemapNode,
};
pub use echoes::{Echoes, leads_deeper};
pub use facets::FacetPath;
pub use folder::{SiteFolder, is_placeholder, without_placeholder};
pub use key::UrlKey;
pub use scope::{CrawlScope, ScopeError, ScopeRules, TargetKind};
pub(crate) use scope::{compile_pattern, matches_url};
pub use stall::Stall;
pub use status::{Counts, CrawlState, PageStatus};
pub use tally::SkipTally;
pub use traps::{Bounds, Rank, Skip, parameters};
pub use url_map::UrlMap;
