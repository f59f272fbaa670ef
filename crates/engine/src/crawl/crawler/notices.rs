//! Carries the pages that may be a rate limiter's notice from one run of a crawl to the next. They
//! are [tested](crate::crawl::silent_refusals) after all other pages, which a run may not reach.

use std::collections::BTreeSet;

use mannerly_store::crawls::results;

use super::Crawler;
use crate::Result;
use crate::crawl::batch::ROWS_PER_STEP;

impl Crawler {
    pub(super) async fn recall_possible_notices(&mut self) -> Result<()> {
        let (id, mut after) = (self.id, self.frontier_mut().progress.notices_tested_to);
        let mut sites = BTreeSet::new();
        loop {
            let read =
                self.store.read(move |tx| results::possible_notices(tx, id, after, ROWS_PER_STEP));
            let pages = read.await?;
            let Some(last) = pages.last() else { break };
            after = last.position;
            for page in pages {
                self.queues.of(&page.site).recall_possible_notice(&page.url, page.fingerprint);
                sites.insert(page.site);
            }
        }
        for site in sites {
            let queue = self.queues.of(&site);
            let read = self.store.read(move |tx| results::last_page_with_links(tx, id, &site));
            if let Some(url) = read.await? {
                queue.recall_page_with_links(url);
            }
        }
        Ok(())
    }

    /// For when no page is left. A site that refuses all, or is down, has answered no test.
    pub(super) fn mark_notices_tested(&mut self) {
        if self.queues.all().all(|queue| !queue.gave_up && queue.outage.is_none()) {
            let progress = &mut self.frontier_mut().progress;
            progress.notices_tested_to = progress.last_position;
        }
    }
}
