//! Checking the URLs of one prefix at another, as for a staging copy that links to production.

use std::cmp::Reverse;

use url::{Position, Url};

/// Pairs of prefixes, each without a last slash. The longest is tried first.
#[derive(Debug, Clone, Default)]
pub struct UrlMap(Vec<(String, String)>);

impl UrlMap {
    pub fn new(pairs: &[(Url, Url)]) -> Self {
        let prefix = |url: &Url| url[..Position::AfterPath].trim_end_matches('/').to_owned();
        let mut pairs: Vec<_> = pairs.iter().map(|(from, to)| (prefix(from), prefix(to))).collect();
        pairs.sort_by_key(|(from, _)| Reverse(from.len()));
        Self(pairs)
    }

    pub fn apply(&self, url: Url) -> Url {
        for (from, to) in &self.0 {
            let Some(rest) = after(from, &url) else { continue };
            // A copy may lie beneath its original, and its relative links are there already.
            if to.len() > from.len() && after(to, &url).is_some() {
                break;
            }
            return format!("{to}{rest}").parse().unwrap_or(url);
        }
        url
    }
}

/// A prefix ends where a segment of the path does.
fn after<'a>(prefix: &str, url: &'a Url) -> Option<&'a str> {
    let rest = url.as_str().strip_prefix(prefix)?;
    (rest.is_empty() || rest.starts_with(['/', '?', '#'])).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_of_whole_segments_is_replaced_once() {
        let pairs = [
            ("https://e.org", "https://e.org/staging/"),
            ("https://e.org/docs/", "http://localhost:8000"),
        ];
        let map =
            UrlMap::new(&pairs.map(|(from, to)| (from.parse().unwrap(), to.parse().unwrap())));
        for (url, expected) in [
            ("https://e.org/a?b", "https://e.org/staging/a?b"),
            ("https://e.org/staging/a", "https://e.org/staging/a"),
            ("https://e.org/docs", "http://localhost:8000/"),
            ("https://e.org/docs/a", "http://localhost:8000/a"),
            ("https://e.org/docs-old", "https://e.org/staging/docs-old"),
            ("https://e.org.example/", "https://e.org.example/"),
            ("https://e.org:8443/", "https://e.org:8443/"),
        ] {
            assert_eq!(map.apply(url.parse().unwrap()).as_str(), expected);
        }
    }
}
