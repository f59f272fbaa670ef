//! Which URL stands for which file, when a site is audited as a folder.

use std::borrow::Cow;
use std::path::PathBuf;

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use url::Url;

/// Where a folder with no base URL is taken to be served. No such host can exist.
const PLACEHOLDER: &str = "http://folder.invalid";
/// What a URL's parser would drop, or read as something else than a part of a name.
const ESCAPED_IN_NAMES: &AsciiSet = &CONTROLS.add(b'%').add(b'\\').add(b' ');

/// A folder of files, and the URL under which a static host would serve it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteFolder {
    /// Absolute, and without symbolic links.
    pub path: PathBuf,
    pub typed: String,
    /// It ends with a slash.
    base: Url,
}

impl SiteFolder {
    pub fn new(path: PathBuf, typed: String, base: Option<Url>) -> Self {
        let mut base = base.unwrap_or_else(|| PLACEHOLDER.parse().expect("it is a URL"));
        base.set_query(None);
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        Self { path, typed, base }
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// A link may name the base with either scheme, and without its last slash.
    pub fn holds(&self, url: &Url) -> bool {
        self.path_within(url).is_some()
    }

    /// The path in the folder that `url` asks for, such as `guide/` or `guide/intro`.
    pub fn name_of<'a>(&self, url: &'a Url) -> Option<Cow<'a, str>> {
        let name = percent_decode_str(self.path_within(url)?).decode_utf8_lossy();
        if !name.starts_with('/') && !name.contains("//") {
            return Some(name);
        }
        let merged = name.trim_start_matches('/').chars().dedup_by(|a, b| *a == '/' && *b == '/');
        Some(merged.collect::<String>().into())
    }

    pub fn url_of(&self, name: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}{}",
            self.base.path(),
            utf8_percent_encode(name, ESCAPED_IN_NAMES)
        ));
        url
    }

    /// The file at this URL, by the path that its user typed.
    pub fn file_at(&self, url: &str) -> Option<String> {
        let url = url.parse().ok()?;
        Some(format!("{}{}", self.prefix(), self.name_of(&url)?))
    }

    /// The reverse of [`SiteFolder::file_at`].
    pub fn url_of_file(&self, file: &str) -> Option<Url> {
        Some(self.url_of(file.trim_start_matches("./").strip_prefix(&self.prefix())?))
    }

    fn prefix(&self) -> String {
        let folder = format!("{}/", self.typed.trim_end_matches('/'));
        folder.trim_start_matches("./").to_owned()
    }

    fn path_within<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let is_web = matches!(url.scheme(), "http" | "https");
        if !is_web || url.host() != self.base.host() || url.port() != self.base.port() {
            return None;
        }
        match url.path().strip_prefix(self.base.path().trim_end_matches('/'))? {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }
}

/// Whether it is the URL of a file in a folder that was given no base URL, and so leads nowhere.
pub fn is_placeholder(url: &str) -> bool {
    without_placeholder(url).len() < url.len()
}

/// Only the path of such a URL means anything to people.
pub fn without_placeholder(url: &str) -> &str {
    url.strip_prefix(PLACEHOLDER).filter(|path| path.starts_with('/')).unwrap_or(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(typed: &str) -> SiteFolder {
        SiteFolder::new("/srv".into(), typed.into(), "https://e.org/docs".parse().ok())
    }

    #[test]
    fn only_urls_under_the_base_name_a_path() {
        let name = |url: &str| folder(".").name_of(&url.parse().unwrap()).map(String::from);
        assert_eq!(name("https://e.org/docs").as_deref(), Some(""));
        assert_eq!(name("http://e.org/docs//a//b%20c?d").as_deref(), Some("a/b c"));
        for url in ["https://e.org/docs2", "https://e.org:81/docs/", "ftp://e.org/docs/"] {
            assert_eq!(name(url), None, "{url}");
        }
    }

    #[test]
    fn a_name_survives_its_url() {
        for name in ["a/b.html", "100%25 #1?.html", "a\\b\t.html", "übung/ x ", "a:b;c"] {
            let url = folder(".").url_of(name);
            assert_eq!(folder("./public/").file_at(url.as_str()), Some(format!("public/{name}")));
            assert_eq!(folder(".").file_at(url.as_str()).as_deref(), Some(name));
            assert_eq!(folder("public").url_of_file(&format!("./public/{name}")), Some(url));
        }
    }
}
