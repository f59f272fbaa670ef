//! Files of subscriptions: OPML, and lists of URLs as people save them.

mod list;
mod opml;
mod table;
#[cfg(test)]
mod tests;

use mannerly_policy::Note;
pub use opml::OpmlWriter;
use url::Url;

use crate::urls::{self, UrlError};
use crate::{text, xml};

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
    #[error("the list is {0}")]
    Encoding(#[from] text::WideEncoding),
    #[error("not OPML or a list of URLs: it is not text; save it as CSV or as text in UTF-8")]
    Binary,
    #[error("not OPML or a list of URLs: it is {0}; save it as OPML, or with one URL a line")]
    OtherFormat(&'static str),
}

pub fn read(bytes: &[u8], max_depth: usize) -> Result<List, Unreadable> {
    let decoded = text::decode_xml(bytes, None, &["opml", "outline"])?;
    let text =
        decoded.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let start = text.trim_start();
    let is_markup = start.starts_with('<') && !list::is_url(start.lines().next().unwrap_or(start));
    if !is_markup && text.contains('\0') {
        return Err(Unreadable::Binary);
    }
    if start.starts_with("{\\rtf") {
        return Err(Unreadable::OtherFormat("rich text"));
    }
    if start.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()
    {
        return Err(Unreadable::OtherFormat("JSON"));
    }
    if let Some(list) = opml::read(&text, max_depth)? {
        return Ok(list);
    }
    if is_markup {
        match xml::Tree::parse(&text, &["opml"], max_depth) {
            Ok(_) | Err(xml::Error::NoMarkup(_)) => {}
            Err(other_document) => return Err(other_document.into()),
        }
    }
    Ok(match table::Layout::of(&text) {
        Some(layout) => layout.read(&text),
        None => list::read(&text),
    })
}

impl List {
    pub fn add(&mut self, line: usize, text: &str) {
        self.add_parsed(line, text, urls::typed(text));
    }

    fn add_parsed(&mut self, line: usize, text: &str, url: Result<Url, UrlError>) {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let message = "the URL has bytes that are not UTF-8; save the file as UTF-8";
            return self.reject(line, text, Note::new("bad_encoding", message));
        }
        match url {
            Ok(url) => self.feeds.push(Listed { line, url }),
            Err(error) => self.reject(line, text, error.into()),
        }
    }

    fn reject(&mut self, line: usize, text: &str, reason: Note) {
        self.rejected.push(Rejected { line, text: text::excerpt(&urls::quotable(text)), reason });
    }
}
