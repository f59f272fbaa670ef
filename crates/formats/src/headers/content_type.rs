//! The Content-Type header (RFC 9110, section 8.3).

use http::HeaderMap;
use http::header::CONTENT_TYPE;

use super::syntax::split;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContentType {
    /// In lower case.
    pub media_type: String,
}

impl ContentType {
    /// Of several, the last that names a type counts, as in a browser.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let mut lines = headers.get_all(CONTENT_TYPE).iter().rev();
        lines.find_map(|line| Self::parse(&String::from_utf8_lossy(line.as_bytes().trim_ascii())))
    }

    fn parse(text: &str) -> Option<Self> {
        let names = split(text, ',').filter_map(|item| item.split([';', ' ']).next());
        let name = names.filter(|name| name.contains('/')).last()?;
        Some(Self { media_type: name.to_ascii_lowercase() })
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
