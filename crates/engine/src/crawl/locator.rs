//! Where a URL that a site names is checked: at itself, at a mapped prefix, or as a folder's file.

use std::sync::Arc;

use mannerly_formats::urls;
use mannerly_policy::crawl::UrlMap;
use mannerly_store::crawls::sitemaps::{KnownSitemap, SitemapSource};
use url::Url;

use super::folder::FolderIndex;

pub(super) struct Locator {
    pub map: UrlMap,
    pub folder: Option<Arc<FolderIndex>>,
}

impl Locator {
    pub fn locate(&self, url: Url) -> Url {
        let url = self.map.apply(urls::normalise(url, &[]));
        match &self.folder {
            Some(folder) => folder.locate(url),
            None => url,
        }
    }

    /// Leaves those that are to be read, each with its place. A folder needs no guess.
    pub fn locate_sitemaps(&self, sitemaps: &mut Vec<KnownSitemap>) {
        sitemaps.retain_mut(|KnownSitemap { url, source }| {
            *url = self.locate(url.clone());
            let Some(index) = &self.folder else { return true };
            index.folder.holds(url) && matches!(source, SitemapSource::Named { .. })
        });
    }

    /// Where a redirect from `from` is followed. A copy that sends all visitors to its original
    /// would seem to be a loop, if that were mapped too.
    pub fn map_redirect(&self, from: &Url, to: &mut Url) {
        let mapped = self.map.apply(to.clone());
        if mapped != *from {
            *to = mapped;
        }
    }
}
