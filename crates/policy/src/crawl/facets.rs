//! Filters that stand in a path in any order, as in `/shop/red/xl/wool/`, and so multiply without end.
//!
//! What tells them from the folders of a tree is that each is on offer at every level above it.

use url::{Position, Url};

use super::UrlKey;

/// A filter is a value, or a name and a value.
const SEGMENTS_PER_FACET: [usize; 2] = [1, 2];

/// A reading of the end of a URL's path as so many filters.
#[derive(Debug)]
pub struct FacetPath<'a> {
    root: &'a str,
    /// Each with the slash before it.
    facets: Vec<&'a str>,
    /// A last slash, and the query.
    ending: &'a str,
}

impl<'a> FacetPath<'a> {
    /// The ways in which `url` may have more than `most` filters.
    pub fn readings(url: &'a Url, most: usize) -> impl Iterator<Item = Self> {
        let path = url.path().strip_suffix('/').unwrap_or(url.path());
        let path_start = url[..Position::BeforePath].len();
        let ending = &url.as_str()[path_start + path.len()..];
        SEGMENTS_PER_FACET.into_iter().filter_map(move |segments| {
            if path.matches('/').count() / segments <= most {
                return None;
            }
            let (mut rest, mut facets) = (path, Vec::new());
            for _ in 0..=most {
                let (start, _) = rest.rmatch_indices('/').nth(segments - 1)?;
                facets.push(&rest[start..]);
                rest = &rest[..start];
            }
            facets.reverse();
            // Dates, numbered parts and indexes by letter have the same folders at each level too.
            let has_words = facets.iter().filter(|facet| is_word(facet)).count() >= 2;
            let root = &url.as_str()[..path_start + rest.len()];
            has_words.then_some(Self { root, facets, ending })
        })
    }

    /// The URLs that the site must have too, for this reading to hold. The first is the least
    /// likely to be there by chance.
    pub fn evidence(&self) -> impl Iterator<Item = UrlKey> {
        let Self { root, facets, ending } = self;
        let levels =
            (1..facets.len()).rev().flat_map(|own| (0..own).rev().map(move |at| (own, at)));
        levels.map(move |(own, level)| {
            UrlKey::of_stored(&[*root, &facets[..level].concat(), facets[own], ending].concat())
        })
    }
}

fn is_word(facet: &str) -> bool {
    facet.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(path: &str, most: usize) -> Vec<Vec<UrlKey>> {
        let url = format!("https://e.org{path}").parse().unwrap();
        FacetPath::readings(&url, most).map(|reading| reading.evidence().collect()).collect()
    }

    fn keys(paths: &[&str]) -> Vec<UrlKey> {
        paths.iter().map(|path| UrlKey::of_stored(&format!("https://e.org{path}"))).collect()
    }

    #[test]
    fn each_filter_must_be_on_offer_at_each_level_above_it() {
        let expected = keys(&["/shop/red/wool/?a", "/shop/wool/?a", "/shop/xl/?a"]);
        assert_eq!(evidence("/shop/red/xl/wool/?a", 2), [expected]);
        assert_eq!(evidence("/colour/red/size/xl", 1).last(), Some(&keys(&["/size/xl"])));
    }

    #[test]
    fn short_paths_numbers_and_letters_are_no_filters() {
        for path in ["/", "/red/xl/wool", "/news/2026/01/02/03", "/index/a/b/c/d", "/////"] {
            assert!(evidence(path, 3).is_empty(), "{path}");
        }
        assert!(evidence("/red/xl/wool", usize::MAX).is_empty());
    }
}
