//! The files of a folder, and which of them a URL leads to.
//!
//! Only a file that is listed here is ever opened. So no URL reaches outside the folder, and letter
//! case counts on every file system.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use itertools::Itertools;
use mannerly_formats::redirects_file::RedirectsFile;
use mannerly_policy::Note;
use mannerly_policy::crawl::SiteFolder;
use mannerly_store::crawls::sitemaps::{KnownSitemap, SitemapSource};
use url::Url;
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

/// Directories may link to each other, and so give a file any number of names.
const MOST_FILES: usize = 5_000_000;
/// What a static host adds to a URL's path, in the order in which it tries them.
const FILE_ENDINGS: [&str; 4] = ["", ".html", "/index.html", "/index.htm"];
const INDEX_FILES: [&str; 2] = ["index.html", "index.htm"];

pub(in crate::crawl) struct FolderIndex {
    pub folder: SiteFolder,
    /// By their paths within the folder.
    entries: BTreeMap<String, Entry>,
    /// The same names, by their lower case. A folder with no dead link needs none.
    by_lower_case: OnceLock<HashMap<String, String>>,
    pub(super) redirects: RedirectsFile,
}

enum Entry {
    File(PathBuf),
    LinkOut,
}

/// What a URL leads to.
pub(super) enum Lookup<'a> {
    File {
        name: &'a str,
        path: &'a Path,
    },
    /// A symbolic link to something outside the folder, or a path through one.
    LinkOut,
    Missing,
}

impl FolderIndex {
    pub async fn of(folder: SiteFolder) -> Result<Self> {
        match tokio::task::spawn_blocking(move || Self::walk(folder)).await {
            Ok(index) => index,
            Err(error) => std::panic::resume_unwind(error.into_panic()),
        }
    }

    fn walk(folder: SiteFolder) -> Result<Self> {
        let mut entries = BTreeMap::new();
        let mut walk = WalkDir::new(&folder.path).follow_links(true).into_iter();
        while let Some(found) = walk.next() {
            let found = match found {
                Ok(found) => found,
                // A host serves nothing for a link that leads nowhere, or back to its own directory.
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                Err(error) => return Err(unusable(&folder.typed, &error.to_string())),
            };
            let name = found.path().strip_prefix(&folder.path).unwrap_or(found.path());
            let name = name.to_string_lossy().into_owned();
            let leads_out = leads_out_of(&folder.path, &found);
            if found.file_type().is_dir() && (leads_out || found.file_name() == ".git") {
                walk.skip_current_dir();
            }
            if leads_out {
                entries.insert(name, Entry::LinkOut);
            } else if found.file_type().is_file() {
                entries.insert(name, Entry::File(found.into_path()));
            }
            if entries.len() > MOST_FILES {
                let why = format!("it has more than {MOST_FILES} files; audit a part at a time");
                return Err(unusable(&folder.typed, &why));
            }
        }
        let unreadable = |why: &dyn Display| unusable(&folder.typed, &format!("_redirects: {why}"));
        let redirects = match entries.get("_redirects") {
            Some(Entry::File(path)) => fs::read(path).map_err(|error| unreadable(&error))?,
            _ => Vec::new(),
        };
        let redirects = RedirectsFile::parse(&redirects).map_err(|error| unreadable(&error))?;
        Ok(Self { folder, entries, by_lower_case: OnceLock::new(), redirects })
    }

    pub fn start_url(&self) -> Result<Url> {
        if let Lookup::File { name, .. } = self.look_up(self.folder.base()) {
            return Ok(self.folder.url_of(name));
        }
        let why = "it has no HTML file; give the folder that the site's build fills";
        self.pages().next().ok_or_else(|| unusable(&self.folder.typed, why))
    }

    pub fn pages(&self) -> impl Iterator<Item = Url> {
        let is_html =
            |name: &&str| matches!(media_type(name), "text/html" | "application/xhtml+xml");
        self.files().filter(is_html).map(|name| self.folder.url_of(name))
    }

    /// Those with a usual name, and the robots.txt that may name others.
    pub fn sitemaps(&self) -> Vec<KnownSitemap> {
        let known = |name: &str| {
            let is_xml = name.ends_with(".xml") || name.ends_with(".xml.gz");
            let source = match name {
                "robots.txt" => SitemapSource::Robots,
                _ if name.starts_with("sitemap") && is_xml => SitemapSource::Named { indexes: 0 },
                _ => return None,
            };
            Some(KnownSitemap { url: self.folder.url_of(name), source })
        };
        self.files().filter_map(known).collect()
    }

    /// The one URL of the file that `url` leads to, so that it is one page under all its names.
    pub fn locate(&self, url: Url) -> Url {
        match self.look_up(&url) {
            Lookup::File { name, .. } => self.folder.url_of(name),
            Lookup::LinkOut | Lookup::Missing => url,
        }
    }

    /// A folder with one page is an app whose router draws all others, and its host serves that
    /// page for each of their paths.
    pub fn with_app_fallback(&self, url: Url) -> Url {
        let names_file = url.path().rsplit('/').next().is_some_and(|name| name.contains('.'));
        if names_file || !matches!(self.look_up(&url), Lookup::Missing) {
            return url;
        }
        self.pages().exactly_one().unwrap_or(url)
    }

    pub(super) fn look_up(&self, url: &Url) -> Lookup<'_> {
        let Some(asked) = self.folder.name_of(url) else { return Lookup::Missing };
        let found = candidates(&asked).find_map(|name| self.entries.get_key_value(&name));
        let is_link_out = |end| matches!(self.entries.get(&asked[..end]), Some(Entry::LinkOut));
        match found {
            Some((name, Entry::File(path))) => Lookup::File { name, path },
            Some((_, Entry::LinkOut)) => Lookup::LinkOut,
            None if asked.match_indices('/').any(|(end, _)| is_link_out(end)) => Lookup::LinkOut,
            None => Lookup::Missing,
        }
    }

    /// For a URL that leads to no file.
    pub(super) fn why_missing(&self, url: &Url) -> String {
        let asked = self.folder.name_of(url).unwrap_or_default();
        let by_lower_case = self.by_lower_case.get_or_init(|| {
            self.files().map(|name| (name.to_lowercase(), name.to_owned())).collect()
        });
        if let Some(near) =
            candidates(&asked.to_lowercase()).find_map(|name| by_lower_case.get(&name))
        {
            return format!("the folder has no such file; {near} differs in letter case");
        }
        let directory = format!("{}/", asked.trim_end_matches('/'));
        let next = self.entries.range(directory.clone()..).next();
        if asked.is_empty() || next.is_some_and(|(name, _)| name.starts_with(&directory)) {
            return "the directory has no index.html".to_owned();
        }
        "the folder has no such file".to_owned()
    }

    fn files(&self) -> impl Iterator<Item = &str> {
        let files = self.entries.iter().filter(|(_, entry)| matches!(entry, Entry::File(_)));
        files.map(|(name, _)| name.as_str())
    }
}

pub(super) fn media_type(name: &str) -> &'static str {
    mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream")
}

fn candidates(asked: &str) -> impl Iterator<Item = String> {
    let is_directory = asked.is_empty() || asked.ends_with('/');
    let endings: &[&str] = if is_directory { &INDEX_FILES } else { &FILE_ENDINGS };
    endings.iter().map(move |ending| [asked, ending].concat())
}

fn leads_out_of(folder: &Path, found: &DirEntry) -> bool {
    found.path_is_symlink() && !found.path().canonicalize().is_ok_and(|to| to.starts_with(folder))
}

pub(in crate::crawl) fn unusable(typed: &str, why: &str) -> Error {
    let message = format!("cannot audit the folder {typed}: {why}");
    Error::Invalid(Note::new("bad_folder", message))
}
