//! Files of subscriptions: OPML, and lists of URLs as people save them.

mod list;
mod opml;
mod table;
#[cfg(test)]
mod tests;

use mannerly_policy::Note;
pub use opml::OpmlWriter;
use url::Url;

use crate::{text, urls, xml};

#[derive(Debug, Default, PartialEq)]
pub struct List {
    /// In the file's order, with any repeats.
    pub feeds: Vec<Listed>,
    pub rejected: Vec<Rejected>,
}

#[derive(Debug, PartialEq)]
pub struct Listed {
    pub line: usize,
    pub url: Url,
}

#[derive(Debug, PartialEq, serde::Serialize, utoipa::ToSchema)]
pub struct Rejected {
    pub line: usize,
    /// The start of what stood there, without credentials.
    pub text: String,
    pub reason: Note,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("not OPML or a list of URLs: it is {0}")]
    Xml(#[from] xml::Error),
    #[error("not OPML or a list of URLs: it is not text; save it as CSV or as text in UTF-8")]
    Binary,
    #[error("not OPML or a list of URLs: it is {0}; save it as OPML, or with one URL a line")]
    OtherFormat(&'static str),
}

pub fn read(bytes: &[u8], max_depth: usize) -> Result<List, Unreadable> {
    let decoded = text::decode(bytes, None);
    let text = decoded.text.trim_start_matches('\u{feff}');
    let start = text.trim_start();
    let first_line = start.lines().next().unwrap_or_default();
    if start.starts_with('<') && !list::is_url(first_line) {
        return opml::read(text, max_depth);
    }
    if text.contains('\0') {
        return Err(Unreadable::Binary);
    }
    if start.starts_with("{\\rtf") {
        return Err(Unreadable::OtherFormat("rich text"));
    }
    if start.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
    {
        return Err(Unreadable::OtherFormat("JSON"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(match table::Layout::of(&text) {
        Some(layout) => layout.read(&text),
        None => list::read(&text),
    })
}

impl List {
    pub fn add(&mut self, line: usize, text: &str) {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let message = "the URL has bytes that are not UTF-8; save the file as UTF-8";
            return self.reject(line, text, Note::new("bad_encoding", message));
        }
        match urls::typed(text) {
            Ok(url) => self.feeds.push(Listed { line, url }),
            Err(error) => self.reject(line, text, error.into()),
        }
    }

    fn reject(&mut self, line: usize, text: &str, reason: Note) {
        self.rejected.push(Rejected { line, text: text::excerpt(&urls::quotable(text)), reason });
    }
}
