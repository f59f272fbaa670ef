use serde::Serialize;
use strum::Display;
use utoipa::ToSchema;

use super::PageStatus;

/// A page as one crawl saw it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seen {
    pub status: PageStatus,
    pub http_status: Option<u16>,
    pub title: Option<String>,
    pub redirects_to: Option<String>,
}

/// How a page differs between two crawls. A rate limit is never a loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ChangeKind)]
pub enum Change {
    New,
    Changed,
    Fixed,
    Broken,
    Gone,
    /// Nothing links to it any more.
    Unlinked,
    /// The newer crawl cannot tell.
    NotReached,
}

impl Change {
    /// `exhaustive`: the newer crawl had the same scope, and left nothing unfetched.
    pub fn between(older: Option<&Seen>, newer: Option<&Seen>, exhaustive: bool) -> Option<Self> {
        use PageStatus::{Failed, NotFound, Ok, Redirect};

        let fetched = |page: &&Seen| page.status.is_fetched();
        match (older.filter(fetched), newer.filter(fetched)) {
            (None, None) => None,
            (None, Some(_)) => Some(Self::New),
            (Some(_), None) if newer.is_none() && exhaustive => Some(Self::Unlinked),
            (Some(_), None) => Some(Self::NotReached),
            (Some(older), Some(newer)) => match (older.status, newer.status) {
                (Ok | Redirect, Ok | Redirect) => (older != newer).then_some(Self::Changed),
                (Ok | Redirect, Failed) => Some(Self::Broken),
                (Ok | Redirect, NotFound) => Some(Self::Gone),
                (_, Ok | Redirect) => Some(Self::Fixed),
                _ => None,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(status: PageStatus) -> Seen {
        Seen { status, http_status: None, title: None, redirects_to: None }
    }

    #[test]
    fn each_pair_of_statuses_has_its_change() {
        // Rows are the older status and columns the newer, in their own order; the last is no row.
        let table = [
            ". changed gone broken ? ? ? ? ? unlinked",
            "changed . gone broken ? ? ? ? ? unlinked",
            "fixed fixed . . ? ? ? ? ? unlinked",
            "fixed fixed . . ? ? ? ? ? unlinked",
        ];
        let pages = || PageStatus::ALL.iter().map(|&s| Some(seen(s))).chain([None]);
        for (row, older) in pages().enumerate() {
            let changes =
                pages().map(|newer| Change::between(older.as_ref(), newer.as_ref(), true));
            let words: Vec<_> = changes.map(|c| c.map_or(".".into(), |c| c.to_string())).collect();
            let expected = table.get(row).unwrap_or(&"new new new new . . . . . .");
            assert_eq!(words.join(" ").replace("not_reached", "?"), *expected, "{older:?}");
        }
    }

    #[test]
    fn a_missing_page_proves_nothing_unless_the_crawl_was_exhaustive() {
        let page = seen(PageStatus::Ok);
        assert_eq!(Change::between(Some(&page), None, false), Some(Change::NotReached));
    }

    #[test]
    fn another_title_is_a_change() {
        let (older, mut newer) = (seen(PageStatus::Ok), seen(PageStatus::Ok));
        newer.title = Some("Other".into());
        assert_eq!(Change::between(Some(&older), Some(&newer), true), Some(Change::Changed));
    }
}
