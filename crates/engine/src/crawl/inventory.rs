//! Looking into an inventory.

use mannerly_policy::crawl::Key;
use mannerly_store::crawls::failures::{self, Failure};
use mannerly_store::crawls::pages;
use url::Url;

use super::Crawls;
use super::{CrawlId, Page, Part};
use crate::Result;

impl Crawls {
    /// The ways in which downloads failed, each with its number of pages.
    pub async fn failures(&self, id: CrawlId) -> Result<Vec<(Failure, u64)>> {
        Ok(self.store.read(move |tx| failures::kinds(tx, id)).await?)
    }

    pub async fn failed_pages(
        &self,
        id: CrawlId,
        kind: Failure,
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        Ok(self.store.read(move |tx| failures::list(tx, id, kind, after, limit)).await?)
    }

    /// `url` must be spelt as the inventory spells it.
    pub async fn page(&self, id: CrawlId, url: &Url) -> Result<Option<Page>> {
        let key = Key::of(url);
        Ok(self.store.read(move |tx| pages::get(tx, id, key)).await?)
    }
}
