use std::hash::{Hash, Hasher};

use http::HeaderMap;
use mannerly_fetch::Cookies;
use mannerly_formats::urls;
use mannerly_policy::crawl::Key;
use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

/// The redirects that led to a page. It is stored with the page while that is pending, so each
/// hop takes its turn like any other URL, and a kill in between loses nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Chain {
    /// The page's URL as the last redirect spelled it, which a server may insist on.
    pub url: Url,
    pub cookies: Cookies,
    hops: Vec<Hop>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Hop {
    page: Key,
    /// Stands for the URL and the cookies that were sent.
    request: u64,
}

impl Chain {
    pub fn starting_at(url: Url) -> Self {
        Self { url, cookies: Cookies::default(), hops: Vec::new() }
    }

    /// The request for `page` was answered with a redirect to `target`.
    pub fn extended(mut self, page: Key, headers: &HeaderMap, mut target: Url) -> Self {
        self.hops.push(Hop { page, request: self.request() });
        self.cookies.store(&self.url, headers);
        target.set_fragment(None);
        Self { url: urls::without_credentials(target), ..self }
    }

    /// The pages that redirected.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = Key> {
        self.hops.iter().map(|hop| hop.page)
    }

    /// Whether the next request differs from a plain one for `normal`, and from all before it.
    pub fn brings_news(&self, normal: &Url) -> bool {
        let request = self.request();
        (!self.cookies.is_empty() || self.url != *normal)
            && self.hops.iter().all(|hop| hop.request != request)
    }

    fn request(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        (&self.url, &self.cookies).hash(&mut hasher);
        hasher.finish()
    }
}
