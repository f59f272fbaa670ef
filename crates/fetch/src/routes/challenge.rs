use http::header::CONTENT_TYPE;
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{feed, html, text};
use url::Url;

use crate::{Body, Response};

/// A bot check says a few lines and runs a script. A page that says more is there to be read.
const LONGEST_TEXT: usize = 2000;
const LARGEST_PAGE: usize = 1 << 20;

/// Whether the response to `url` is a bot check: by its headers, or by being a page with a
/// script, little text and no link to a feed.
pub(crate) fn is_challenge(response: &Response, url: &Url) -> bool {
    let headers = &response.head.headers;
    if headers::is_challenge(headers) {
        return true;
    }
    let Body::Read(bytes) = &response.body else { return false };
    if ContentType::of(headers).is_some_and(|kind| !kind.is_html())
        || bytes.len() > LARGEST_PAGE
        || !bytes.windows(7).any(|window| window.eq_ignore_ascii_case(b"<script"))
    {
        return false;
    }
    // Feeds are served as HTML too, and may quote scripts.
    let content_type = response.head.text(CONTENT_TYPE);
    let page = text::decode_html(bytes, content_type).text;
    feed::parse(bytes, content_type, None, feed::FeedLimits::default()).is_err()
        && html::discover(&page, url).feeds.is_empty()
        && feed::Html::new(page.into_owned(), None).to_text().len() <= LONGEST_TEXT
}
