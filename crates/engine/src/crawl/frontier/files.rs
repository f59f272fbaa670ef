//! Where a folder's files become rows. No trap lies among them, so none is skipped as one.

use foldhash::HashSet;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::frontier::{self, DiscoveredPage};
use mannerly_store::crawls::sitemaps::{self, KnownSitemap};
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;
use crate::crawl::pending_page::RedirectHistory;

impl Frontier {
    /// Gives each a pending row, unless it has a row.
    pub fn add_files(&mut self, tx: &Tx, pages: &[Url], sitemaps: &[KnownSitemap]) -> Result<()> {
        let known = frontier::find(tx, self.id, pages.iter().map(UrlKey::of))?;
        let mut known: HashSet<_> = known.iter().map(|page| page.key).collect();
        let mut rows = Vec::new();
        for url in pages.iter().filter(|url| known.insert(UrlKey::of(url))) {
            let Some(site) = self.door.governors().site_of(url) else { continue };
            self.progress.pages.pending += 1;
            rows.push(DiscoveredPage {
                position: self.next_position(&site),
                key: UrlKey::of(url),
                url,
                site,
                depth: 1,
                linked_from: None,
                skipped: None,
                redirects: None::<&RedirectHistory>,
                variant_of: None,
            });
        }
        frontier::insert(tx, self.id, &rows)?;
        sitemaps::add(tx, self.id, sitemaps)
    }
}
