//! Which pages share a title, and which are one page under several URLs.

use std::collections::HashSet;

use itertools::Itertools;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::PageFacts;

/// The hashes of each page's title, and of what makes it a page of its own.
#[derive(Debug, Default)]
pub struct Titles(Vec<(u64, u64)>);

#[derive(Debug, Default)]
pub struct SharedTitles(HashSet<u64>);

impl Titles {
    pub fn add(&mut self, url: &str, title: &str, page: PageFacts) {
        if stands_alone(page) {
            self.0.push((xxh3_64(title.as_bytes()), identity(url, page)));
        }
    }

    pub fn shared(mut self) -> SharedTitles {
        self.0.sort_unstable();
        self.0.dedup();
        let counts = self.0.into_iter().map(|(title, _)| title).dedup_with_count();
        SharedTitles(counts.filter(|&(pages, _)| pages > 1).map(|(_, title)| title).collect())
    }
}

impl SharedTitles {
    pub fn has(&self, title: &str, page: PageFacts) -> bool {
        stands_alone(page) && self.0.contains(&xxh3_64(title.as_bytes()))
    }
}

/// Knows some pages again at their other URLs.
#[derive(Debug, Default)]
pub struct PageNames(HashSet<u64>);

impl PageNames {
    pub fn add(&mut self, url: &str, title: Option<&str>, page: PageFacts) {
        // A copy has the title of its canonical page.
        let of_copy = title.filter(|_| page.is_copy).map(|title| xxh3_64(title.as_bytes()));
        self.0.insert(of_copy.unwrap_or_else(|| identity(url, page)));
    }

    pub fn has(&self, url: &str, title: Option<&str>, page: PageFacts) -> bool {
        self.0.contains(&identity(url, page))
            || title.is_some_and(|title| self.0.contains(&xxh3_64(title.as_bytes())))
    }
}

/// One file under two spellings of its URL is one page.
fn identity(url: &str, page: PageFacts) -> u64 {
    let body = u32::from_le_bytes(page.likeness.whole).into();
    xxh3_64_with_seed(page_address(url).as_bytes(), body)
}

/// Whether a search would list it under this title.
fn stands_alone(PageFacts { traits, is_copy, .. }: PageFacts) -> bool {
    !(is_copy
        || traits.is_noindex
        || traits.moves_on
        || traits.says_not_found
        || traits.is_script_shell
        || traits.is_sign_in_form)
}

/// A URL without its scheme, its query, a folder's index file and a last slash.
pub(super) fn page_address(url: &str) -> &str {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = url.split_once('?').map_or(url, |(address, _)| address);
    match address.rsplit_once('/') {
        Some((folder, file)) if file.is_empty() || file.starts_with("index.") => folder,
        _ => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::Likeness;

    fn are_shared(pages: [(&str, &str); 2]) -> bool {
        let mut titles = Titles::default();
        for (path, body) in pages {
            let likeness = Likeness::of(body.as_bytes(), "/");
            let page = PageFacts { likeness, ..PageFacts::default() };
            titles.add(&format!("https://e.org{path}"), "Tea", page);
        }
        titles.shared().has("Tea", PageFacts::default())
    }

    #[test]
    fn one_page_under_two_spellings_shares_its_title_with_nobody() {
        assert!(!are_shared([("/a/", "x"), ("/a/index.html?from=menu", "x")]));
        assert!(are_shared([("/a", "x"), ("/b", "x")]));
        assert!(are_shared([("/a", "x"), ("/a?page=2", "y")]));
    }
}
