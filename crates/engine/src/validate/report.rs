use mannerly_formats::feed::{Document, Enclosure, FeedFormat, FeedProblem, ParsedEntry, Severity};
use mannerly_policy::schedule::Explanation;
use mannerly_policy::{Note, Time};
use mannerly_store::checks::Check;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Asker, remedy};
use crate::probe::Failure;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The address to subscribe to, or the name of the file.
    pub url: String,
    /// Null if no feed was found.
    pub format: Option<FeedFormat>,
    pub title: Option<String>,
    pub hub: Option<String>,
    /// In document order.
    pub entries: Vec<ReportedEntry>,
    /// The gravest first.
    pub problems: Vec<FeedProblem>,
    /// Why no feed was found. It is also the one problem.
    pub error: Option<Note>,
    /// The feed is in the database, and the schedule and the checks are its own.
    pub stored: bool,
    /// For a feed that is not stored, what 3 readers on the free plan would get.
    pub schedule: Option<Explanation>,
    /// Those of the last 48 hours, newest first.
    pub checks: Vec<Check>,
    /// Of the stored feed, however long ago.
    pub last_check: Option<Time>,
    /// Why that check brought no feed.
    pub last_error: Option<Note>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReportedEntry {
    pub guid: Option<String>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub image: Option<String>,
    pub categories: Vec<String>,
    pub enclosures: Vec<Enclosure>,
}

impl Report {
    pub const ASSUMED_READERS: u32 = 3;

    pub(super) fn of_feed(
        url: String,
        document: Document,
        hub: Option<String>,
        mut problems: Vec<FeedProblem>,
        schedule: Explanation,
    ) -> Self {
        problems.sort_by_key(|problem| problem.severity);
        Self {
            url,
            format: Some(document.format),
            title: document.title,
            hub,
            entries: document.entries.into_iter().map(ReportedEntry::from).collect(),
            problems,
            schedule: Some(schedule),
            ..Self::default()
        }
    }

    pub(super) fn of_failure(url: String, failure: Failure, asker: Asker) -> Self {
        let remedy = remedy::of(&failure, asker);
        let cause = failure.cause;
        let problem = FeedProblem::new(Severity::Error, cause.clone(), "feed", remedy);
        Self { url, problems: vec![problem], error: Some(cause), ..Self::default() }
    }
}

impl From<ParsedEntry> for ReportedEntry {
    fn from(entry: ParsedEntry) -> Self {
        let published = entry.date();
        let ParsedEntry {
            guid, url, title, author, updated, image, categories, enclosures, ..
        } = entry;
        Self { guid, url, title, author, published, updated, image, categories, enclosures }
    }
}
