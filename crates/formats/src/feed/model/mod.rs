//! What a feed says, whatever its format.

mod details;
mod enclosure;
mod extension;
mod podcast;

use mannerly_policy::{Note, Time};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

pub use details::FeedDetails;
pub use enclosure::Enclosure;
pub use extension::{Extension, ExtensionAttributes};
pub use podcast::{
    AlternateFile, Chapter, ChapterImage, Chapters, Episode, EpisodeType, Show, ShowType,
    Transcript,
};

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
    /// The page of the feed that has the entries before these.
    pub older_page: Option<Url>,
    pub details: FeedDetails,
    pub tombstones: Vec<Tombstone>,
    /// In document order.
    pub entries: Vec<ParsedEntry>,
    pub left_out: Option<LeftOut>,
}

/// An entry that its publisher has withdrawn (<https://www.rfc-editor.org/rfc/rfc6721>).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tombstone {
    pub guid: String,
    pub when: Option<Time>,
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
    /// Those of Media RSS. Unlike an enclosure, none of them tells which post this is.
    pub pictures: Vec<Enclosure>,
    pub comments_url: Option<String>,
    /// Where `url` leads, if that belongs to a feed proxy.
    pub original_url: Option<String>,
    pub podcast: Option<Box<Episode>>,
    pub extensions: Vec<Extension>,
    /// The start of a date that could not be read.
    pub unreadable_date: Option<String>,
}

impl ParsedEntry {
    /// The post's own date: many Atom feeds give only the time of the last update.
    pub fn date(&self) -> Option<Time> {
        self.published.or(self.updated)
    }
}
