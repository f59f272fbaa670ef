//! The queues of all sites that a crawl has come to.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::select_all;
use mannerly_policy::Site;

use super::fetcher::CrawlFetcher;
use super::site_queue::{SiteEvent, SiteQueue};

pub(super) struct SiteQueues {
    pub fetcher: Arc<CrawlFetcher>,
    pub by_site: BTreeMap<Site, SiteQueue>,
}

impl SiteQueues {
    pub fn of(&mut self, site: &Site) -> &mut SiteQueue {
        let new = || SiteQueue::new(self.fetcher.clone(), site);
        self.by_site.entry(site.clone()).or_insert_with(new)
    }

    pub fn all(&self) -> impl Iterator<Item = &SiteQueue> {
        self.by_site.values()
    }

    pub async fn next_event(&mut self, is_held: bool) -> (Site, SiteEvent) {
        if self.by_site.is_empty() {
            return std::future::pending().await;
        }
        let events = (self.by_site.iter_mut()).map(|(site, queue)| {
            Box::pin(queue.next_event(is_held).map(|event| (site.clone(), event)))
        });
        select_all(events).await.0
    }
}
