//! The Content-Type header (RFC 9110, section 8.3).

use http::HeaderMap;

use super::syntax::{parameter, split, values};

/// Both parts are in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContentType {
    pub media_type: String,
    pub charset: Option<String>,
}

impl ContentType {
    /// Of several, the last that names a type counts, as in a browser.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        values(headers, "content-type").filter_map(|line| Self::parse(&line)).last()
    }

    pub fn parse(text: &str) -> Option<Self> {
        split(&text.to_ascii_lowercase(), ',').filter_map(Self::parse_one).last()
    }

    fn parse_one(text: &str) -> Option<Self> {
        let media_type = text.split([';', ' ']).next().filter(|name| name.contains('/'))?;
        let charset = parameter(text, ';', &["charset"]).filter(|label| !label.is_empty());
        Some(Self { media_type: media_type.to_owned(), charset: charset.map(str::to_owned) })
    }

    pub fn is_html(&self) -> bool {
        matches!(self.media_type.as_str(), "text/html" | "application/xhtml+xml")
    }
}
