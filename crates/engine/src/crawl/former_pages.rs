//! The pages that the last crawl found, and that nothing leads to any more.

use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_store::crawls::diff::CrawlComparison;
use mannerly_store::crawls::{self, CrawlId, StoredCrawl, history, results};
use mannerly_store::{self as store, Store, Tx};

use super::batch::FoundTarget;
use super::extents::compared;
use super::settings::CrawlSettings;
use crate::Result;

pub(super) struct FormerPages {
    pub previous: CrawlId,
    /// Whatever their status was.
    pub keys: Vec<UrlKey>,
}

impl FormerPages {
    pub async fn find(store: &Store, id: CrawlId) -> Result<Option<Self>> {
        let read = store.read(move |tx| {
            let Some(previous) = history::previous(tx, id)? else { return Ok(None) };
            let newer: StoredCrawl<CrawlSettings> = crawls::stored(tx, id)?;
            Ok(Some((previous, crawls::stored(tx, previous)?, newer)))
        });
        // A site that is gone altogether is not asked for each page that it had.
        let Some((previous, older, newer)) =
            read.await?.filter(|(.., newer)| newer.progress.pages.ok > 0)
        else {
            return Ok(None);
        };
        let comparison = CrawlComparison::new(compared(previous, &older)?, compared(id, &newer)?);
        let keys = store.read(move |tx| comparison.unlinked(tx).map(<[_]>::to_vec)).await?;
        Ok(Some(Self { previous, keys }))
    }

    /// Those of `keys` that worked in the `previous` crawl.
    pub fn to_check(
        tx: &Tx,
        previous: CrawlId,
        keys: Vec<UrlKey>,
    ) -> store::Result<Vec<FoundTarget>> {
        let found = results::following_redirects(tx, previous, keys.iter().copied(), true)?.results;
        let pages = keys.iter().filter_map(|key| found.get(key));
        let urls = pages.filter(|page| page.status == PageStatus::Ok).map(|page| page.url.parse());
        Ok(urls.flatten().map(|url| FoundTarget { url, kind: TargetKind::Own, depth: 1 }).collect())
    }
}
