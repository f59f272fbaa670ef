//! Reads Set-Cookie headers, and writes the Cookie header.

use std::cmp::Reverse;

use cookie_store::{Cookie, CookieStore};
use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};
use mannerly_policy::Site;
use url::Url;

/// Of its name and value together.
pub(super) const LONGEST_COOKIE: usize = 4096;

pub(super) fn cookies_set<'a>(
    url: &'a Url,
    headers: &'a HeaderMap,
) -> impl Iterator<Item = Cookie<'static>> + 'a {
    let lines = headers.get_all(SET_COOKIE).iter();
    lines.filter_map(move |line| parsed(str::from_utf8(line.as_bytes()).ok()?, url))
}

pub(super) fn parsed(line: &str, url: &Url) -> Option<Cookie<'static>> {
    let cookie = Cookie::parse(line, url).ok()?;
    let fits = cookie.name().len() + cookie.value().len() <= LONGEST_COOKIE;
    // The store alone would accept a public suffix as the domain.
    let is_of_site = String::from(&cookie.domain).parse().ok() == Site::of(url);
    (fits && is_of_site).then(|| cookie.into_owned())
}

/// Of two cookies with one name, servers take the first, which is that of the longer path.
pub(super) fn header_of(store: &CookieStore, url: &Url) -> Option<HeaderValue> {
    let mut matching = store.matches(url);
    matching.sort_by_key(|cookie| Reverse(cookie.path.len()));
    let pairs: Vec<_> =
        matching.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
    HeaderValue::try_from(pairs.join("; ")).ok().filter(|value| !value.is_empty())
}
