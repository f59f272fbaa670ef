//! Crawls, with their inventories, link graphs and findings.
//!
//! A link becomes a row of the inventory in [`frontier`], and an edge of the graph in [`link_graph`].

mod crawl;
pub mod diff;
pub mod documents;
pub mod failures;
pub mod findings;
pub mod frontier;
pub mod history;
mod indexes;
mod lifecycle;
pub mod link_graph;
pub mod listings;
pub mod lowered;
pub mod pages;
mod part;
pub mod pending;
pub mod removal;
pub mod results;
pub mod retention;
pub mod schedules;
pub mod sitemaps;
pub mod targets;
pub mod unlisted;
pub mod variants;

pub use crawl::{Crawl, CrawlId, CrawlProgress, Live, StoredCrawl, Waiting, get, list, stored};
pub(crate) use lifecycle::interrupt_all;
pub use lifecycle::{
    CrawlEnd, CrawlOwner, NewCrawl, cancel_requested, claim, claimable, end, forget_deaths,
    holds_claim, insert, queue, request_cancel, save, set_start_url,
};
use mannerly_policy::audit::{Facts, FaultKey, FindingCode};
use mannerly_policy::crawl::{CrawlState, PageStatus, Skip, UrlKey};
use mannerly_policy::governor::Fingerprint;
pub use part::Part;

use crate::sql::{packed, text_column, value_column};

text_column!(CrawlState);
text_column!(PageStatus);
text_column!(Skip);
text_column!(FindingCode);
value_column!(FaultKey: Integer, |key| key.0, |key| Some(Self(key)));
value_column!(Facts: Blob, |facts| packed(facts).into(), |bytes| postcard::from_bytes(&bytes).ok());
value_column!(Fingerprint: Blob, |page| packed(page).into(),
    |bytes| postcard::from_bytes(&bytes).ok());
value_column!(UrlKey: Integer, |key| key.0, |key| Some(Self(key)));

#[cfg(test)]
mod plan_tests;
#[cfg(test)]
mod tests;
