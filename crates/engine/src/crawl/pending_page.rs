//! A page that has yet to be requested, and the redirects that led to it.

use std::hash::{Hash, Hasher};

use bytes::Bytes;
use http::HeaderMap;
use mannerly_fetch::Cookies;
use mannerly_formats::urls;
use mannerly_policy::Site;
use mannerly_policy::crawl::{TargetKind, UrlKey};
use mannerly_store::crawls::pending::PendingRow;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

#[derive(Debug)]
pub(super) struct PendingPage {
    /// It tells a page of the crawl from a target that is only checked.
    pub kind: TargetKind,
    pub position: i64,
    pub key: UrlKey,
    pub url: Url,
    pub site: Site,
    pub depth: u32,
    pub redirects: Option<RedirectHistory>,
    /// With one it has no row: a tab of the browser waits for its response.
    pub load: Option<Box<BrowserLoad>>,
}

#[derive(Debug)]
pub(super) struct BrowserLoad {
    pub key: LoadKey,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    /// Cancelled when no tab waits any longer.
    pub abandoned: CancellationToken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LoadKey {
    /// With a hash of the headers that may change the response.
    Get(UrlKey, u64),
    /// Each is a request of its own.
    Post(u64),
}

impl PendingPage {
    pub fn of_rows(rows: Vec<PendingRow<RedirectHistory>>) -> Vec<Self> {
        let of_row = |PendingRow { kind, position, key, url, site, depth, redirects }| Self {
            kind,
            position,
            key,
            url,
            site,
            depth,
            redirects,
            load: None,
        };
        rows.into_iter().map(of_row).collect()
    }

    pub fn is_post(&self) -> bool {
        self.load.as_ref().is_some_and(|load| load.body.is_some())
    }

    pub fn is_abandoned(&self) -> bool {
        self.load.as_ref().is_some_and(|load| load.abandoned.is_cancelled())
    }

    /// How many references and redirects lie between it and a page.
    pub fn target_depth(&self) -> u32 {
        if self.kind == TargetKind::Page { 0 } else { self.depth }
    }
}

/// The page's normal URL, unless a redirect spelled it otherwise.
pub(super) fn requested_url(page: &PendingPage) -> &Url {
    page.redirects.as_ref().map_or(&page.url, |history| &history.url)
}

/// The redirects that led to a page. They are stored with it while it is pending, so a redirect's
/// target waits in the queue like any other URL, and a kill in between loses nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct RedirectHistory {
    /// The page's URL as the last redirect spelled it, which a server may insist on.
    pub url: Url,
    pub cookies: Cookies,
    #[serde(rename = "hops")]
    earlier: Vec<RedirectedRequest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct RedirectedRequest {
    page: UrlKey,
    /// Of the URL and the cookies that were sent.
    #[serde(rename = "request")]
    hash: u64,
}

impl RedirectHistory {
    /// For the `target` that `page` redirected to, in a response with these `headers`.
    pub fn after(page: &PendingPage, headers: &HeaderMap, mut target: Url) -> Self {
        let mut history = match &page.redirects {
            Some(history) => history.clone(),
            None => Self { url: page.url.clone(), cookies: Cookies::default(), earlier: vec![] },
        };
        history.earlier.push(RedirectedRequest { page: page.key, hash: history.request_hash() });
        history.cookies.store(&history.url, headers);
        target.set_fragment(None);
        history.url = urls::without_credentials(target);
        history
    }

    /// The pages that redirected.
    pub fn pages(&self) -> Vec<UrlKey> {
        self.earlier.iter().map(|request| request.page).collect()
    }

    /// Whether the next request differs from a plain one for `normal`, and from all before it.
    pub fn next_request_is_new(&self, normal: &Url) -> bool {
        let hash = self.request_hash();
        !self.next_request_is_plain(normal)
            && self.earlier.iter().all(|request| request.hash != hash)
    }

    pub fn next_request_is_plain(&self, normal: &Url) -> bool {
        self.cookies.is_empty() && self.url == *normal
    }

    pub fn hops(&self) -> usize {
        self.earlier.len()
    }

    fn request_hash(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        (&self.url, &self.cookies).hash(&mut hasher);
        hasher.finish()
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::Site;
    use mannerly_policy::crawl::TargetKind;

    use super::*;

    /// A crawl that an earlier version left pending must still resume.
    #[test]
    fn a_redirect_history_keeps_its_stored_field_names() {
        let url: Url = "https://example.org/old".parse().unwrap();
        let target = url.join("new").unwrap();
        let site = Site::from_stored("example.org");
        let page = PendingPage {
            load: None,
            kind: TargetKind::Page,
            position: 1,
            key: UrlKey::of(&url),
            url,
            site,
            depth: 1,
            redirects: None,
        };
        let history = RedirectHistory::after(&page, &HeaderMap::new(), target);

        let stored = serde_json::to_value(history).unwrap();
        for field in ["/url", "/cookies", "/hops/0/page", "/hops/0/request"] {
            assert!(stored.pointer(field).is_some(), "{field} is not in {stored}");
        }
    }
}
