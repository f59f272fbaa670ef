//! What an audit decides: which results are faults, and what a crawl's findings add up to.

mod anchors;
mod facts;
mod finding;
mod reference;

pub use anchors::{Anchor, Anchors};
pub use facts::PageTraits;
pub use finding::{FindingCode, FindingCounts, Severity};
pub use reference::Role;
