//! A crawl's findings, which are written when it has come to an end.
//!
//! What the findings about one target have in common is stored once, as their group. So a dead link
//! in a menu costs a page some tens of bytes.

mod comparison;
mod lists;
mod numbers;
mod writing;

pub use comparison::{
    AuditedCrawl, FindingChange, FindingChangeKind, Missing, changes, missing, scores,
};
pub use lists::{Finding, FindingGroup, Selection, groups, list};
pub use numbers::{GroupId, Numbering};
pub use writing::{Identity, NewFinding, insert, rank_groups, standing_since};
