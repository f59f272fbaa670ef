//! What a stylesheet loads.

mod urls;

use http::HeaderMap;
use url::Url;
pub(crate) use urls::{find_urls, may_hold_urls};

use crate::html::CutShort;
use crate::{Base, References, headers, text};

/// What a crawl takes from a stylesheet.
#[derive(Debug)]
pub struct ParsedStylesheet {
    pub base: Base,
    pub references: References,
    pub cut_short: Vec<CutShort>,
}

impl ParsedStylesheet {
    pub fn read(body: &[u8], headers: &HeaderMap, url: &Url) -> Self {
        let css = text::decode_css(body, headers::content_type_text(headers));
        let mut references = References::default();
        let cut_short = Vec::from_iter(find_urls(&css.text, 1, &mut references));
        Self { base: Base::in_encoding(url.clone(), css.encoding), references, cut_short }
    }
}

#[cfg(test)]
mod tests;
