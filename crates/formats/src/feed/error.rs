use mannerly_policy::Note;

use super::wording::in_bytes;
use crate::text::WideEncoding;
use crate::xml;

/// What came in place of a feed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotAFeed {
    #[error("not a feed: it is {0}")]
    Xml(#[from] xml::XmlError),
    #[error("not a feed: it is binary data, such as an image or a compressed file")]
    Binary,
    #[error("the feed is {0}")]
    Encoding(#[from] WideEncoding),
    #[error("the feed is cut short: the document ends before it is complete")]
    CutShort,
    #[error("not a feed: it is JSON that cannot be read ({0})")]
    BrokenJson(String),
    #[error("not a feed: it is JSON, but not a JSON Feed with a version and a list of items")]
    OtherJson,
    #[error("the feed has more than the limit of {0} entries; `entries` under [limits] raises it")]
    TooManyEntries(usize),
    #[error(
        "reading the feed takes more memory than the limit of {}; `parsed` under [limits] raises it",
        in_bytes(*.0)
    )]
    TooLarge(usize),
}

impl NotAFeed {
    pub(super) fn instead_of_xml(error: xml::XmlError, text: &str, memory: usize) -> Self {
        use xml::XmlError::{NoMarkup, OtherRoot, TooLong, TooManyEntries};
        let text = text.trim();
        match error {
            NoMarkup(_) | OtherRoot(_) if text.contains('\0') => Self::Binary,
            NoMarkup(_) if text.starts_with('<') => Self::CutShort,
            NoMarkup(_) if text.starts_with('[') && text.ends_with(']') => Self::OtherJson,
            TooLong => Self::TooLarge(memory),
            TooManyEntries(limit) => Self::TooManyEntries(limit),
            error => Self::Xml(error),
        }
    }

    /// A web page may link to a feed.
    pub fn is_web_page(&self) -> bool {
        matches!(self, Self::Xml(xml::XmlError::WebPage { .. }))
    }

    pub fn note(&self) -> Note {
        use xml::XmlError::*;
        let code = match self {
            Self::Xml(Empty) => "empty_body",
            Self::Xml(WebPage { .. }) => "web_page",
            Self::Xml(TooDeep(_)) => "too_deep",
            Self::Xml(TooLong) | Self::TooLarge(_) => "too_large",
            Self::Xml(TooManyEntries(_)) | Self::TooManyEntries(_) => "too_many_entries",
            Self::Xml(EntityExpansion | ExternalEntity(_)) => "unsafe_entities",
            Self::Encoding(_) => "bad_encoding",
            Self::CutShort => "cut_short",
            Self::Xml(NoMarkup(_) | OtherRoot(_))
            | Self::Binary
            | Self::BrokenJson(_)
            | Self::OtherJson => "not_a_feed",
        };
        Note::new(code, self.to_string())
    }
}
