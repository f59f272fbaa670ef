//! What a feed says, whatever its format.

use mannerly_policy::{Note, Time};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::Html;
use super::wording::{entry_numbers, in_bytes};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[schema(as = FeedFormat)]
pub enum FeedFormat {
    #[strum(to_string = "RSS")]
    Rss,
    Atom,
    #[strum(to_string = "JSON Feed")]
    Json,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub format: FeedFormat,
    pub title: Option<String>,
    /// The web site that the feed belongs to.
    pub site_url: Option<Url>,
    /// Where the feed says that it lives: its WebSub topic.
    pub self_url: Option<Url>,
    pub hubs: Vec<Url>,
    /// Where a podcast says that it has moved: `itunes:new-feed-url`.
    pub new_url: Option<Url>,
    /// In document order.
    pub entries: Vec<ParsedEntry>,
    pub left_out: Option<LeftOut>,
}

/// The entries of a document that were too large to be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Where they stand among all its entries, from 1.
    pub(super) numbers: Vec<usize>,
    /// In bytes.
    pub(super) limit: usize,
}

impl LeftOut {
    pub fn note(&self) -> Note {
        let (place, limit) = (entry_numbers(&self.numbers), in_bytes(self.limit));
        let were = if self.numbers.len() == 1 { "was" } else { "were" };
        let message = format!(
            "{place} of the feed {were} left out, as larger than the limit of {limit}; \
             `entry` under [limits] raises it"
        );
        Note::new("entry_too_large", message)
    }
}

/// One post. No string is empty or holds a control character, and all but [`Html`] is plain text.
///
/// No link can run a script. A link is relative only if the document has no address.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ParsedEntry {
    pub guid: Option<String>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub summary: Option<Html>,
    /// The fullest text that the entry has.
    pub content: Option<Html>,
    pub image: Option<String>,
    pub categories: Vec<String>,
    pub enclosures: Vec<Enclosure>,
    /// The start of a date that could not be read.
    pub unreadable_date: Option<String>,
}

impl ParsedEntry {
    /// The post's own date: many Atom feeds give only the time of the last update.
    pub fn date(&self) -> Option<Time> {
        self.published.or(self.updated)
    }
}

/// A file that comes with an entry, such as a podcast's episode.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Enclosure {
    pub url: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    /// In bytes.
    pub length: Option<u64>,
}
