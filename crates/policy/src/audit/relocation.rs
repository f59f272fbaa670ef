//! Where a site was served when its baseline was made, if that was elsewhere.
//!
//! Nothing here guesses from the faults themselves, since a wrong guess would excuse a new one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Component, Path};

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use url::{Position, Url};

use crate::crawl::{SiteFolder, is_placeholder};

/// URLs that began with `from` now begin with `to`. Both end with a slash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Relocation {
    pub from: String,
    pub to: String,
}

impl Relocation {
    /// To the origin of `start`, from the only origin of the `known` pages at which the crawl has
    /// read nothing. Paths stay as they are.
    pub fn of_origin(
        known: &BTreeSet<String>,
        read: &BTreeSet<String>,
        start: &Url,
    ) -> Option<Self> {
        let to = origin_of(start.as_str())?;
        if known.contains(to) {
            return None;
        }
        let from = known.difference(read).exactly_one().ok()?;
        Some(Self { from: from.clone(), to: to.to_owned() })
    }

    /// To the folder's base URL, from the one that gave each of the `known` files its page's URL.
    pub fn of_base<'a>(
        folder: &SiteFolder,
        known: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<Self> {
        let typed = Path::new(&folder.typed);
        let mut bases = known.map(|(file, page)| Self::former_base(typed, Path::new(file), page));
        Some(Self { from: bases.all_equal_value().ok()??, to: folder.base().to_string() })
    }

    fn former_base(folder: &Path, file: &Path, page: &str) -> Option<String> {
        if is_placeholder(page) {
            return origin_of(page).map(str::to_owned);
        }
        let (folder, file) = (names(folder), names(file));
        let (_, inner_folders) = file.strip_prefix(folder.as_slice())?.split_last()?;
        let page = Url::parse(page).ok()?;
        let (mut base, _) = page[..Position::AfterPath].rsplit_once('/')?;
        for name in inner_folders.iter().rev() {
            let (outer, segment) = base.rsplit_once('/')?;
            if name.as_os_str() != &*percent_decode_str(segment).decode_utf8_lossy() {
                return None;
            }
            base = outer;
        }
        Some(format!("{base}/"))
    }

    /// `url` as it is after the move, if there was one.
    pub fn apply<'a>(moved: Option<&Self>, url: &'a str) -> Cow<'a, str> {
        let Some(Self { from, to }) = moved else { return url.into() };
        // A link such as `/pricing` leaves the base, and still follows it to another host.
        for (from, to) in
            [(Some(from.as_str()), Some(to.as_str())), (origin_of(from), origin_of(to))]
        {
            if let (Some(from), Some(to)) = (from, to)
                && let Some(rest) = url.strip_prefix(from)
            {
                return format!("{to}{rest}").into();
            }
        }
        url.into()
    }

    /// Where a link to `url` leads after the move if it is written from the root, as `/docs/a` is.
    pub fn apply_to_origin(moved: Option<&Self>, url: &str) -> String {
        let relocated = moved.and_then(|Self { from, to }| {
            Some(format!("{}{}", origin_of(to)?, url.strip_prefix(origin_of(from)?)?))
        });
        relocated.unwrap_or_else(|| url.to_owned())
    }
}

/// Of a URL as a crawl spells it: all before its path, with the slash.
pub fn origin_of(url: &str) -> Option<&str> {
    let (slash, _) = url.match_indices('/').nth(2)?;
    Some(&url[..=slash])
}

fn names(path: &Path) -> Vec<Component<'_>> {
    path.components().filter(|&part| part != Component::CurDir).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: &str = "http://localhost:5000/";

    fn former_origin(known: &[&str], read: &[&str]) -> Option<String> {
        let set = |origins: &[&str]| origins.iter().map(ToString::to_string).collect();
        let start = format!("{NOW}docs/").parse().unwrap();
        let moved = Relocation::of_origin(&set(known), &set(read), &start)?;
        assert_eq!(moved.to, NOW);
        Some(moved.from)
    }

    #[test]
    fn a_site_has_moved_from_the_one_origin_that_the_crawl_does_not_read() {
        let (old, blog) = ("http://localhost:4000/", "https://blog.e.org/");
        assert_eq!(former_origin(&[old], &[NOW]).unwrap(), old);
        assert_eq!(former_origin(&[old, blog], &[NOW, blog]).unwrap(), old);
        assert_eq!(former_origin(&[blog], &[NOW, blog]), None);
        assert_eq!(former_origin(&[old, blog], &[NOW]), None);
        assert_eq!(former_origin(&[NOW, blog], &[NOW]), None);
    }

    #[test]
    fn a_longer_port_is_another_origin() {
        let moved = Relocation { from: "http://localhost:400/".into(), to: NOW.into() };
        let apply = |url| Relocation::apply(Some(&moved), url);
        assert_eq!(apply("http://localhost:400/a#b"), "http://localhost:5000/a#b");
        assert_eq!(apply("http://localhost:4000/a"), "http://localhost:4000/a");
    }

    #[test]
    fn a_file_and_its_url_give_the_base() {
        let base = |folder, file, page| {
            Relocation::former_base(Path::new(folder), Path::new(file), page).unwrap_or_default()
        };
        let docs = "https://e.org/docs/";
        assert_eq!(base("./docs/", "docs/index.html", docs), docs);
        assert_eq!(base("docs", "docs/a b/c.html", "https://e.org/docs/a%20b/c?d=/e"), docs);
        assert_eq!(base(".", "a/index.html", "https://e.org/docs/a/"), docs);
        assert_eq!(base("dist", "public/index.html", docs), "");
        let placeholder = "http://folder.invalid/";
        assert_eq!(base("dist", "public/a/b.html", "http://folder.invalid/a/b.html"), placeholder);
        assert_eq!(base(".", "public/a/index.html", "https://e.org/docs/a/"), "");
    }
}
