//! Reading crawls. Each list comes in parts: `after` is 0 for the first, then the last one's `next`.

use mannerly_formats::urls;
use mannerly_policy::Note;
use mannerly_policy::crawl::{Extent, Key, PageStatus};
use mannerly_store::crawls::diff::{Comparison, PageChange, Side};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{self, Crawl, CrawlId, Part, Stored, links};

use super::CrawlOptions;
use super::Crawls;
use super::options::Settings;
use crate::{Error, Result};

pub(super) fn unknown(id: CrawlId) -> Error {
    let why = format!("there is no crawl {id}; `mannerly crawls list` shows those there are");
    Error::NotFound(Note::new("no_such_crawl", why))
}

impl Crawls {
    pub async fn get(&self, id: CrawlId) -> Result<Crawl> {
        self.store.read(move |tx| crawls::get(tx, id)).await?.ok_or_else(|| unknown(id))
    }

    /// Newest first.
    pub async fn list(&self, after: i64, limit: usize) -> Result<Part<Crawl>> {
        Ok(self.store.read(move |tx| crawls::list(tx, after, limit)).await?)
    }

    /// What it takes to crawl the same again. They may hold credentials.
    pub async fn options(&self, id: CrawlId) -> Result<CrawlOptions> {
        Ok(self.stored_crawl(id).await?.1.settings.options)
    }

    /// The pages with any of `statuses`, or all if there are none.
    pub async fn pages(
        &self,
        id: CrawlId,
        statuses: &[PageStatus],
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        self.get(id).await?;
        let statuses = statuses.to_vec();
        Ok(self.store.read(move |tx| pages::list(tx, id, &statuses, after, limit)).await?)
    }

    /// The pages that link or redirect to `url`, which may also be a path on the crawled site.
    pub async fn links(
        &self,
        id: CrawlId,
        url: &str,
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        let (_, Stored { settings, home, .. }) = self.stored_crawl(id).await?;
        let on_site = url.starts_with('/').then(|| home.join(url).ok()).flatten();
        let url = on_site.map_or_else(|| urls::typed_whole(url), Ok)?;
        let url = urls::normalise(url, &settings.options.ignored_parameters());
        let key = Key::of(&url);
        let read = self.store.read(move |tx| {
            pages::get(tx, id, key)?.map(|_| links::to(tx, id, key, after, limit)).transpose()
        });
        read.await?.ok_or_else(|| {
            let why =
                format!("crawl {id} has no page {url}; `mannerly crawls pages {id}` lists them");
            Error::NotFound(Note::new("no_such_page", why))
        })
    }

    /// The pages that differ between two crawls.
    pub async fn diff(
        &self,
        older: CrawlId,
        newer: CrawlId,
        after: i64,
        limit: usize,
    ) -> Result<Part<PageChange>> {
        let (older, before) = self.stored_crawl(older).await?;
        let (newer, now) = self.stored_crawl(newer).await?;
        let fresh = Comparison::new(side(&older, &before)?, side(&newer, &now)?);
        let comparison = self.comparisons.reuse_or([older, newer], after == 0, fresh);
        Ok(self.store.read(move |tx| comparison.changes(tx, after, limit)).await?)
    }

    async fn stored_crawl(&self, id: CrawlId) -> Result<(Crawl, Stored<Settings>)> {
        let read = self.store.read(move |tx| {
            crawls::get(tx, id)?.map(|crawl| Ok((crawl, crawls::stored(tx, id)?))).transpose()
        });
        read.await?.ok_or_else(|| unknown(id))
    }
}

fn side(crawl: &Crawl, Stored { settings, home, .. }: &Stored<Settings>) -> Result<Side> {
    let extent = Extent {
        scope: settings.options.scope(home)?,
        ignored_parameters: settings.options.ignored_parameters(),
        bounds: settings.bounds,
        pages: crawl.pages,
    };
    Ok(Side { id: crawl.id, extent })
}
