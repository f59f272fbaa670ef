//! Comparing two crawls: what changed on the site, apart from what a crawl failed to fetch.

mod extent;
mod page;
mod search;
#[cfg(test)]
mod tests;

use serde::Serialize;
use strum::Display;
use utoipa::ToSchema;

pub use self::extent::CrawlExtent;
use self::page::fetched;
pub use self::page::{Difference, DifferenceField, HopComparison, PageSnapshot};
pub use self::search::{Claim, LinkSearch, ReadState, SitemapNode};
use super::PageStatus;

/// How a page differs between two crawls. Those of an unchanged site differ only in `reached` and
/// `not_reached`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ChangeKind)]
pub enum ChangeKind {
    /// What the older crawl read now leads to it.
    New,
    /// The older crawl cannot tell.
    Reached,
    Changed,
    Fixed,
    Broken,
    Gone,
    /// Nothing that led to it does so any more.
    Unlinked,
    /// The newer crawl cannot tell.
    NotReached,
}

impl ChangeKind {
    /// `is_proven`: the links confirm the [`Claim`] that the two rows make.
    pub fn between(
        older: Option<&PageSnapshot>,
        newer: Option<&PageSnapshot>,
        is_proven: bool,
    ) -> Option<Self> {
        match Claim::of(older, newer) {
            Some(Claim::New) if is_proven => return Some(Self::New),
            Some(Claim::Unlinked) if is_proven => return Some(Self::Unlinked),
            _ => {}
        }
        match (fetched(older), fetched(newer)) {
            (None, None) => None,
            (None, Some(_)) => Some(Self::Reached),
            (Some(_), None) => Some(Self::NotReached),
            (Some(older), Some(newer)) => Self::between_fetched(older, newer),
        }
    }

    fn between_fetched(older: &PageSnapshot, newer: &PageSnapshot) -> Option<Self> {
        use PageStatus::{Failed, NotFound, Ok, Redirect};

        match (older.status, newer.status) {
            (NotFound | Failed, Ok | Redirect) => Some(Self::Fixed),
            (Ok | Redirect, Failed) => Some(Self::Broken),
            (Ok | Redirect, NotFound) => Some(Self::Gone),
            _ if older == newer => None,
            _ => Some(Self::Changed),
        }
    }
}
