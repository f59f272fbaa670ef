//! The options that only a command can give, since they name things on its machine.

use std::path::{Path, PathBuf};

use mannerly_formats::urls;
use mannerly_policy::Note;
use mannerly_policy::crawl::SiteFolder;

use super::CrawlOptions;
use super::folder::unusable;
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct LocalOptions {
    /// It is audited in place of the options' URL.
    pub folder: Option<PathBuf>,
    /// Where the folder, or the site that the options' URL is a copy of, is published.
    pub base_url: Option<String>,
    pub warc: Option<PathBuf>,
    pub cookies: Option<PathBuf>,
}

impl LocalOptions {
    /// `None` unless a folder is to be audited.
    pub(super) fn site_folder(&self, options: &CrawlOptions) -> Result<Option<SiteFolder>> {
        let Some(typed) = &self.folder else { return Ok(None) };
        if let Some(flag) = self.flag_for_servers(options) {
            let why = format!("--{flag} is for a site on a server; leave it out for a folder");
            return Err(Error::Invalid(Note::new("bad_folder", why)));
        }
        let base = self.base_url.as_deref().map(urls::parse_typed_whole).transpose()?;
        let base = base.map(|base| urls::normalise(base, &[]));
        Ok(Some(SiteFolder::new(real_path(typed)?, typed.display().to_string(), base)))
    }

    fn flag_for_servers(&self, options: &CrawlOptions) -> Option<&'static str> {
        let flags = [
            ("host", !options.host.is_empty()),
            ("subdomains", options.subdomains),
            ("max-depth", options.max_depth.is_some()),
            ("header", !options.header.is_empty()),
            ("login", options.login.is_some()),
            ("login-field", !options.login_field.is_empty()),
            ("cookies", self.cookies.is_some()),
            ("warc", self.warc.is_some()),
        ];
        flags.into_iter().find(|&(_, is_given)| is_given).map(|(flag, _)| flag)
    }
}

fn real_path(typed: &Path) -> Result<PathBuf> {
    let why = match typed.canonicalize() {
        Ok(path) if path.to_str().is_none() => "its path is not UTF-8; rename it".to_owned(),
        Ok(path) if !path.is_dir() => {
            "it is a file; give the folder that holds the site".to_owned()
        }
        Ok(path) => return Ok(path),
        Err(cause) => format!("{cause}; check the path, and that the site has been built"),
    };
    Err(unusable(&typed.to_string_lossy(), &why))
}
