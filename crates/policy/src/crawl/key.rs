use serde::{Deserialize, Serialize};
use url::{Position, Url};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::parameters;

/// Stands for a URL in its normal spelling. Databases depend on it.
///
/// Among a million URLs, two share a key in one crawl of 37 million.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UrlKey(pub i64);

impl UrlKey {
    pub fn of(url: &Url) -> Self {
        Self::of_stored(url.as_str())
    }

    /// For a URL as an inventory holds it.
    pub fn of_stored(url: &str) -> Self {
        Self(xxh3_64(url.as_bytes()).cast_signed())
    }

    /// What the URLs that differ only in their parameters share; `None` for one without any.
    pub fn of_path(url: &Url) -> Option<Self> {
        parameters(url).next()?;
        let mut hash = Xxh3Default::new();
        for segment in url[..Position::AfterPath].split('/') {
            hash.update(segment.split(';').next().unwrap_or(segment).as_bytes());
            hash.update(b"/");
        }
        Some(Self(hash.digest().cast_signed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_share_the_key_of_their_path() {
        let of_path = |path| UrlKey::of_path(&format!("https://e.org{path}").parse().unwrap());
        assert_eq!(of_path("/a/b"), None);
        assert_eq!(of_path("/a/b?x=1"), of_path("/a;sid=2/b"));
        assert_ne!(of_path("/a/b?x=1"), of_path("/a/c?x=1"));
    }
}
