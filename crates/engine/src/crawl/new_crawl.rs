//! From what a user asks for to a crawl that can be stored.

use mannerly_policy::Note;
use mannerly_policy::crawl::SiteFolder;
use mannerly_store::crawls::NewCrawl;
use url::Url;

use super::folder::FolderIndex;
use super::settings::CrawlSettings;
use super::{CrawlOptions, Crawls};
use crate::{Error, Result};

impl Crawls {
    /// Completes the options from the configuration, and checks them.
    pub(super) fn new_crawl(&self, options: CrawlOptions) -> Result<NewCrawl<CrawlSettings>> {
        let governors = self.door.governors();
        let no_host = || Error::Invalid(Note::new("bad_url", "the URL names no host"));
        let site = governors.site_of(&options.typed_url()?).ok_or_else(no_host)?;
        let options = self.config.complete(options, governors.settings(&site).max_rate.is_some());
        let url = options.check()?;
        let settings = CrawlSettings::new(options, self.config.limits, self.config.connections());
        Ok(NewCrawl { start_url: url.clone(), url, site, settings, at: self.clock.now() })
    }

    /// `original` is the site of which the typed one is a copy.
    pub(super) fn new_typed_crawl(
        &self,
        mut options: CrawlOptions,
        original: Option<&str>,
    ) -> Result<NewCrawl<CrawlSettings>> {
        options.map.extend(original.map(|original| format!("{original}=./")));
        let mut new = self.new_crawl(options)?;
        new.settings.typed = true;
        Ok(new)
    }

    pub(super) async fn new_folder_crawl(
        &self,
        options: CrawlOptions,
        folder: SiteFolder,
    ) -> Result<NewCrawl<CrawlSettings>> {
        let index = FolderIndex::of(folder).await?;
        let url = index.folder.base().to_string();
        // Looking for a file costs a site nothing.
        let mut new = self.new_crawl(CrawlOptions { url, follow_nofollow: true, ..options })?;
        new.start_url = index.start_url()?;
        new.url = Url::from_directory_path(&index.folder.path).unwrap_or(new.url);
        new.settings.folder = Some(index.folder);
        new.settings.bounds = new.settings.bounds.without_traps();
        Ok(new)
    }
}
