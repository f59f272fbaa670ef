//! Feeds as they really are: RSS 0.9x, 1.0 and 2.0, Atom 0.3 and 1.0, and JSON Feed.

mod channel;
mod date;
mod details;
mod entry_list;
mod error;
mod extensions;
mod fields;
mod html;
mod item;
mod json;
mod json_value;
mod limits;
mod links;
mod media;
mod memory;
mod model;
mod numbers;
mod podcast;
mod problems;
#[cfg(test)]
mod tests;
mod wording;
mod writer;

pub(crate) use channel::entry_pages;
pub use error::NotAFeed;
pub use html::Html;
pub(crate) use html::TreeSize;
pub use limits::FeedLimits;
pub use model::{
    AlternateFile, Chapter, ChapterImage, Chapters, Document, Enclosure, Episode, EpisodeType,
    Extension, ExtensionAttributes, FeedDetails, FeedFormat, LeftOut, ParsedEntry, Show, ShowType,
    Tombstone, Transcript,
};
pub use problems::{FeedProblem, Severity};
use url::Url;
pub use writer::{WrittenEntry, WrittenFeed, WrittenFormat};

use crate::text::{self, Decoded};
use crate::xml::{self, Tree};
use entry_list::EntryList;
use links::Base;

/// Reads a feed in any format. `url` is where it came from, and the base of relative links.
pub fn parse(
    bytes: &[u8],
    content_type: Option<&str>,
    url: Option<&Url>,
    limits: FeedLimits,
) -> Result<Document, NotAFeed> {
    let (document, _) = read(&decode(bytes, content_type, limits)?, url, limits)?;
    Ok(document)
}

/// As [`parse`], and also finds what the publisher should mend.
pub fn inspect(
    bytes: &[u8],
    content_type: Option<&str>,
    url: Option<&Url>,
    limits: FeedLimits,
) -> Result<(Document, Vec<FeedProblem>), NotAFeed> {
    let decoded = decode(bytes, content_type, limits)?;
    let (document, tree) = read(&decoded, url, limits)?;
    let problems = problems::find(&decoded, tree.as_ref(), &document);
    Ok((document, problems))
}

fn decode<'a>(
    bytes: &'a [u8],
    content_type: Option<&str>,
    limits: FeedLimits,
) -> Result<Decoded<'a>, NotAFeed> {
    let find_in_head = |head: &str| {
        if is_json(head) { None } else { xml::declared_encoding(head, &channel::ROOTS) }
    };
    text::decode_file_within(bytes, content_type, find_in_head, limits.memory)?
        .ok_or(NotAFeed::TooLarge(limits.memory))
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn read<'a>(
    decoded: &'a Decoded,
    url: Option<&Url>,
    limits: FeedLimits,
) -> Result<(Document, Option<Tree<'a>>), NotAFeed> {
    let base = Base::of_document(url);
    let (text, taken) = (&*decoded.text, text::owned_bytes(&decoded.text));
    if is_json(text) {
        return Ok((json::read(text, &base, limits, EntryList::new(limits, taken))?, None));
    }
    let tree = Tree::parse_within(text, &channel::ROOTS, limits.of_tree(taken))
        .map_err(|error| NotAFeed::instead_of_xml(error, text, limits.memory))?;
    let entries = EntryList::new(limits, taken + tree.memory());
    Ok((channel::read(tree.root(), &base, entries)?, Some(tree)))
}
