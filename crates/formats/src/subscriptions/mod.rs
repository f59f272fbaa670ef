//! Files of subscriptions: OPML, and lists of URLs as people save them.

mod labels;
mod list;
mod opml;
mod plain_text;
mod table;
#[cfg(test)]
mod tests;

pub use labels::{Folder, MOST_FOLDERS, checked_title, too_many_folders};
pub use list::{ListedFeed, Rejected, SubscriptionList};
pub use opml::{ExportedFeed, write_opml};

use crate::{text, xml};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnreadableList {
    #[error("not OPML or a list of URLs: it is {0}")]
    Xml(#[from] xml::XmlError),
    #[error("the list is {0}")]
    Encoding(#[from] text::WideEncoding),
    #[error("not OPML or a list of URLs: it is not text; save it as CSV or as text in UTF-8")]
    Binary,
    #[error("not OPML or a list of URLs: it is {0}; save it as OPML, or with one URL a line")]
    OtherFormat(&'static str),
}

pub fn read(bytes: &[u8], max_depth: usize) -> Result<SubscriptionList, UnreadableList> {
    let decoded =
        text::decode_file(bytes, None, |head| xml::declared_encoding(head, &["opml", "outline"]))?;
    let text =
        decoded.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let start = text.trim_start();
    let is_markup =
        start.starts_with('<') && !plain_text::is_url(start.lines().next().unwrap_or(start));
    if !is_markup && text.contains('\0') {
        return Err(UnreadableList::Binary);
    }
    if start.starts_with("{\\rtf") {
        return Err(UnreadableList::OtherFormat("rich text"));
    }
    if start.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()
    {
        return Err(UnreadableList::OtherFormat("JSON"));
    }
    if let Some(list) = opml::read(&text, max_depth)? {
        return Ok(list);
    }
    if is_markup {
        match xml::Tree::parse(&text, &["opml"], max_depth) {
            Ok(_) | Err(xml::XmlError::NoMarkup(_)) => {}
            Err(other_document) => return Err(other_document.into()),
        }
    }
    Ok(match table::Layout::of(&text) {
        Some(layout) => layout.read(&text),
        None => plain_text::read(&text),
    })
}
