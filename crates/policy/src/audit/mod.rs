//! What an audit decides: which results are faults, and what a crawl's findings add up to.
//!
//! A *target* is a URL with one result. A *reference* is a page's mention of one. Findings are a
//! join of the two, in [`Targets::judge`], and what each page shows by itself.

mod anchors;
mod baseline;
mod choices;
mod coverage;
mod document;
mod facts;
mod fault;
mod finding;
mod links;
mod mending;
mod relocation;
mod retest;
mod soft_404;
mod summary;
mod targets;
mod titles;
mod verdict;
mod visibility;

pub use anchors::{Anchor, Anchors};
pub use baseline::{KnownFindings, PrintedFinding};
pub use choices::{Check, FailOn, IgnoreError, Ignored, plain_name};
pub use coverage::Coverage;
pub use document::{Document, Flaw, FlawKind, Reference, Role};
pub use facts::{Facts, Likeness, PageFacts, PageTraits};
pub use fault::{Fault, FaultKey};
pub use finding::{FindingCode, FindingCounts, Severity};
pub use links::{is_sign_out_text, is_sign_out_url, mistyped_scheme, route_in};
pub use mending::{Retest, Retester};
pub use relocation::{Relocation, origin_of};
pub use retest::AuditExtent;
pub use soft_404::ErrorPage;
pub use summary::{AuditSummary, FindingKind, Scores, score};
pub use targets::{LONGEST_CHAIN, Targets};
pub use titles::{PageNames, SharedTitles, Titles};
pub use verdict::{OUT_OF_TIME, RENDER_FAILED, TargetResult, Unchecked, Verdict};
pub use visibility::{OtherHosts, Visibility};
