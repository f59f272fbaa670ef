//! A page that answers for every path beneath it. Each of its relative links, such as an outside
//! one that lacks its scheme, then leads to the same page, with new URLs.

use std::collections::HashMap;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::audit::Likeness;

/// Bodies may differ in a token or a time. The same title and links, so often in a row, tell too.
const REPEATS_WITHOUT_LIKENESS: u8 = 3;
const MOST_REMEMBERED: usize = 100_000;

/// The pages with several links that lead deeper, by their folder, their title and those links.
#[derive(Debug, Default)]
pub struct Echoes(HashMap<u64, Seen>);

#[derive(Debug, Clone, Copy)]
struct Seen {
    likeness: Likeness,
    /// How many pages in a row above it were like it.
    repeats: u8,
}

/// Whether a link, as it is written, leads to a folder beneath that of its page.
pub fn leads_deeper(link: &str) -> bool {
    !link.starts_with(['/', '.'])
        && link.find(['/', ':', '?']).is_some_and(|end| link[end..].starts_with('/'))
}

impl Echoes {
    /// Takes in the page at `url`, and says whether it only repeats the one that led to it.
    pub fn add<'a>(
        &mut self,
        url: &str,
        title: Option<&str>,
        likeness: Likeness,
        links: impl Iterator<Item = &'a str>,
    ) -> bool {
        let links: Vec<_> = links.filter(|link| leads_deeper(link)).collect();
        // With one, the path only grows, and its repeated segment ends that.
        if links.iter().all(|link| *link == links[0]) {
            return false;
        }
        let mut hash = Xxh3Default::new();
        links.iter().copied().chain(title).for_each(|text| hash.update(text.as_bytes()));
        let shape = hash.digest();
        let key_in = |folder: &str| xxh3_64_with_seed(folder.as_bytes(), shape);

        let mut folders_above = links.iter().filter_map(|link| url.strip_suffix(link));
        let above = folders_above.find_map(|folder| self.0.get(&key_in(folder)).copied());
        let repeats = above.map_or(0, |above| above.repeats.saturating_add(1));
        if self.0.len() >= MOST_REMEMBERED {
            self.0.clear();
        }
        let path = url.split('?').next().unwrap_or(url);
        let folder = path.rfind('/').map_or(path, |slash| &path[..=slash]);
        self.0.insert(key_in(folder), Seen { likeness, repeats });

        above.is_some_and(|above| above.likeness.resembles(likeness))
            || (repeats >= REPEATS_WITHOUT_LIKENESS && title.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_relative_link_with_a_folder_leads_deeper() {
        let deeper = ["www.hall.example/", "a/b", "a/b?c:d"];
        let others = ["", "a", "/a/b", "../a/b", "./a", "a?b/c", "https://e.org/", "//e.org/"];
        assert_eq!((deeper.map(leads_deeper), others.map(leads_deeper)), ([true; 3], [false; 8]));
    }
}
