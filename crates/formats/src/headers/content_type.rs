//! The Content-Type header (RFC 9110, section 8.3).

use http::HeaderMap;
use http::header::CONTENT_TYPE;

use super::syntax::{split, values};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContentType {
    /// In lower case.
    pub media_type: String,
}

impl ContentType {
    /// Of several, the last that names a type counts, as in a browser.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        values(headers, "content-type").filter_map(|line| Self::parse(&line)).last()
    }

    fn parse(text: &str) -> Option<Self> {
        split(&text.to_ascii_lowercase(), ',').filter_map(Self::parse_one).last()
    }

    fn parse_one(text: &str) -> Option<Self> {
        let media_type = text.split([';', ' ']).next().filter(|name| name.contains('/'))?;
        Some(Self { media_type: media_type.to_owned() })
    }

    pub fn is_html(&self) -> bool {
        matches!(self.media_type.as_str(), "text/html" | "application/xhtml+xml")
    }

    pub fn is_css(&self) -> bool {
        self.media_type == "text/css"
    }
}

/// The header as it is written, to look for an encoding in.
pub(crate) fn content_type_text(headers: &HeaderMap) -> Option<&str> {
    str::from_utf8(headers.get(CONTENT_TYPE)?.as_bytes()).ok()
}
