//! Feeds as they really are: RSS 0.9x, 1.0 and 2.0, Atom 0.3 and 1.0, and JSON Feed.

mod atom_writer;
mod channel;
mod complexity;
mod date;
mod error;
mod fields;
mod html;
mod html_tokens;
mod item;
mod json;
mod links;
mod media;
mod model;
mod players;
mod problems;
#[cfg(test)]
mod tests;

pub use atom_writer::{AtomEntry, AtomFeed, AtomWriter};
pub use error::NotAFeed;
pub use html::Html;
pub use model::{Document, Enclosure, FeedFormat, ParsedEntry};
pub use problems::{FeedProblem, Severity};
use url::Url;

use crate::text::{self, Decoded, WideEncoding};
use crate::xml::{self, Tree};
use links::Base;

/// Reads a feed in any format. `url` is where it came from, and the base of relative links.
pub fn parse(
    bytes: &[u8],
    content_type: Option<&str>,
    url: Option<&Url>,
    max_depth: usize,
) -> Result<Document, NotAFeed> {
    let (document, _) = read(&decode(bytes, content_type)?, url, max_depth)?;
    Ok(document)
}

/// As [`parse`], and also finds what the publisher should mend.
pub fn inspect(
    bytes: &[u8],
    content_type: Option<&str>,
    url: Option<&Url>,
    max_depth: usize,
) -> Result<(Document, Vec<FeedProblem>), NotAFeed> {
    let decoded = decode(bytes, content_type)?;
    let (document, tree) = read(&decoded, url, max_depth)?;
    let problems = problems::find(&decoded, tree.as_ref(), &document);
    Ok((document, problems))
}

fn decode<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Result<Decoded<'a>, WideEncoding> {
    text::decode_file(bytes, content_type, |head| {
        if is_json(head) { None } else { xml::declared_encoding(head, &channel::ROOTS) }
    })
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn read<'a>(
    decoded: &'a Decoded,
    url: Option<&Url>,
    max_depth: usize,
) -> Result<(Document, Option<Tree<'a>>), NotAFeed> {
    let base = Base::of_document(url);
    if is_json(&decoded.text) {
        return Ok((json::read(&decoded.text, &base)?, None));
    }
    let tree = Tree::parse(&decoded.text, &channel::ROOTS, max_depth)
        .map_err(|error| NotAFeed::instead_of_xml(error, &decoded.text))?;
    Ok((channel::read(tree.root(), &base)?, Some(tree)))
}
