//! The bounds that make every crawl end.

use std::hash::Hash;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString, IntoStaticStr};
use url::Url;

use crate::Note;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    pub max_pages: u64,
    /// Links from the start URL.
    pub max_depth: u32,
    /// How often one segment may stand in a path.
    pub max_segment_repeats: usize,
    /// How many filters may stand in a path, of those that a site combines in any order.
    pub max_facets: usize,
    /// URLs that differ only in their parameters.
    pub max_query_variants: u64,
    /// The URLs that are checked and are no pages: assets and outside links.
    pub max_targets: u64,
    /// Past so many rows of skipped URLs, the rest are only counted.
    pub max_skipped_rows: u64,
    /// Failures in a row, at which the wait for a site that is down ends.
    pub max_errors_in_a_row: u32,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            max_pages: 1_000_000,
            max_depth: 100,
            max_segment_repeats: 3,
            max_facets: 3,
            max_query_variants: 10_000,
            max_targets: 5_000_000,
            max_skipped_rows: 100_000,
            max_errors_in_a_row: 30,
        }
    }
}

impl Bounds {
    /// For a site that is known to end, where those limits would only hide dead links.
    pub fn without_traps(self) -> Self {
        Self {
            max_depth: u32::MAX,
            max_segment_repeats: usize::MAX,
            max_facets: usize::MAX,
            max_query_variants: self.max_pages,
            ..self
        }
    }

    /// Why a URL is not to be requested, if that shows without a look at other URLs.
    pub fn skip(&self, url: &Url, depth: u32) -> Option<Skip> {
        let repeats = url.path().matches('/').count() > self.max_segment_repeats
            && most_repeated_segment(url)
                .is_some_and(|(_, times)| times > self.max_segment_repeats);
        if repeats {
            Some(Skip::RepeatedSegment)
        } else {
            (depth > self.max_depth).then_some(Skip::MaxDepth)
        }
    }
}

/// The order in which a limit takes URLs: the shallowest, then the shortest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank<'a> {
    depth: u32,
    length: usize,
    url: &'a str,
}

impl<'a> Rank<'a> {
    pub fn of(depth: u32, url: &'a str) -> Self {
        Self { depth, length: url.len(), url }
    }
}

/// Why a page is `skipped`: the code of its error.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, AsRefStr, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Skip {
    RepeatedSegment,
    QueryVariants,
    Facets,
    SamePage,
    MaxDepth,
    MaxPages,
    Nofollow,
    SignOut,
}

impl Skip {
    /// Whether the page may be requested after all, if a shorter way to it is found.
    pub fn depends_on_depth(self) -> bool {
        matches!(self, Self::MaxDepth | Self::QueryVariants)
    }

    /// Whether the reason lies in the links that name the page, so that another link lifts it.
    /// A URL that one link calls a way to sign out is that, whatever the others call it.
    pub fn depends_on_link(self) -> bool {
        matches!(self, Self::Nofollow | Self::SamePage)
    }

    /// Whether the page is likely to have links that no other page has.
    pub fn may_hide_pages(self) -> bool {
        matches!(self, Self::MaxDepth | Self::MaxPages | Self::QueryVariants | Self::Facets)
    }

    pub fn note(self) -> Note {
        let message = match self {
            Self::RepeatedSegment => "a trap: the path repeats a segment",
            Self::QueryVariants => "a trap: too many query variants of one path",
            Self::Facets => "a trap: the path combines too many filters",
            Self::SamePage => "a trap: every path here gives the same page, with new links",
            Self::MaxDepth => "deeper than --max-depth",
            Self::MaxPages => "past --max-pages",
            Self::Nofollow => "only rel=nofollow links name it; --follow-nofollow follows those",
            Self::SignOut => "it would sign the crawl out",
        };
        Note::new(self.into(), message)
    }
}

pub(super) fn most_repeated_segment(url: &Url) -> Option<(&str, usize)> {
    commonest(url.path().split_terminator('/').skip(1))
}

/// The item that comes most often, and how often. Of several such, the greatest.
pub(super) fn commonest<T: Ord + Hash>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let (times, item) = items.counts().into_iter().map(|(item, times)| (times, item)).max()?;
    Some((item, times))
}

/// Names and values, still encoded: those after a `;` in the path, then those of the query.
pub fn parameters(url: &Url) -> impl Iterator<Item = (&str, &str)> {
    let after_name = url.path().split_once(';').map_or("", |(_, rest)| rest);
    let in_path = after_name.split(';').filter_map(|part| part.split('/').next());
    let in_query = url.query().unwrap_or_default().split(['&', ';']);
    let pairs = in_path.chain(in_query).filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skip(path: &str, depth: u32) -> Option<Skip> {
        Bounds::default().skip(&format!("https://e.org{path}").parse().unwrap(), depth)
    }

    #[test]
    fn a_segment_may_stand_three_times() {
        assert_eq!(skip("/a/b/a/b/a/b/", 1), None);
        assert_eq!(skip("/a/b/a/b/a/b/a", 1), Some(Skip::RepeatedSegment));
    }

    #[test]
    fn a_page_may_be_a_hundred_links_deep() {
        assert_eq!(skip("/a", 100), None);
        assert_eq!(skip("/a", 101), Some(Skip::MaxDepth));
    }
}
