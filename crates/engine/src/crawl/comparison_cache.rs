//! The comparisons that were last read, so that the next part of one does not start from nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use mannerly_store::crawls::diff::CrawlComparison;
use mannerly_store::crawls::{Crawl, CrawlId};
use parking_lot::Mutex;

const MOST_COMPARISONS: usize = 64;
/// 32 MB.
const MOST_KEYS: usize = 4_000_000;

/// The one used last is at the back.
#[derive(Default)]
pub(crate) struct ComparisonCache(Mutex<VecDeque<CachedComparison>>);

struct CachedComparison {
    /// The two crawls, as they stood when it was made.
    crawls: [Crawl; 2],
    comparison: Arc<CrawlComparison>,
}

impl ComparisonCache {
    /// A comparison of `crawls` that is still good, or else `fresh`, which is then kept.
    pub(super) fn reuse_or(
        &self,
        crawls: [Crawl; 2],
        is_first_part: bool,
        fresh: CrawlComparison,
    ) -> Arc<CrawlComparison> {
        // A running crawl differs at every part. A list keeps to the links that it began with.
        let may_be_stale = !is_first_part && crawls.iter().any(|crawl| crawl.state.is_active());

        let mut entries = self.0.lock();
        let index = entries.iter().position(|entry| ids(&entry.crawls) == ids(&crawls));
        let entry = match index.and_then(|index| entries.remove(index)) {
            Some(entry) if may_be_stale || entry.crawls == crawls => entry,
            _ => CachedComparison { crawls, comparison: Arc::new(fresh) },
        };
        let mut keys: usize = entries.iter().map(|entry| entry.comparison.size()).sum();
        while (keys > MOST_KEYS || entries.len() >= MOST_COMPARISONS)
            && let Some(oldest) = entries.pop_front()
        {
            keys = keys.saturating_sub(oldest.comparison.size());
        }
        let comparison = entry.comparison.clone();
        entries.push_back(entry);
        comparison
    }
}

fn ids([older, newer]: &[Crawl; 2]) -> [CrawlId; 2] {
    [older.id, newer.id]
}

#[cfg(test)]
mod tests {
    use mannerly_policy::Time;
    use mannerly_policy::crawl::{CrawlExtent, CrawlScope, CrawlState, ScopeRules};
    use mannerly_store::crawls::diff::ComparedCrawl;

    use super::*;

    fn crawl(id: i64, state: CrawlState, requests: u64) -> Crawl {
        Crawl {
            id: CrawlId(id),
            url: "https://example.org/".parse().unwrap(),
            folder: None,
            state,
            requests,
            refusals: 0,
            seconds: 0.0,
            advice: Vec::new(),
            error: None,
            pages: Default::default(),
            findings: Default::default(),
            score: None,
            coverage: Default::default(),
            incomplete: false,
            previous: None,
            new_findings: 0,
            mended_findings: 0,
            kinds: Vec::new(),
            is_reviewed: false,
            created_at: Time::UNIX_EPOCH,
            finished_at: None,
            live: None,
        }
    }

    fn part(kept: &ComparisonCache, newer: Crawl, is_first: bool) -> Arc<CrawlComparison> {
        let side = |crawl: &Crawl| {
            let scope = CrawlScope::new(&crawl.url, &ScopeRules::default()).unwrap();
            let (ignored_parameters, bounds, pages) = Default::default();
            ComparedCrawl {
                id: crawl.id,
                extent: CrawlExtent { scope, ignored_parameters, bounds, pages },
            }
        };
        let older = crawl(1, CrawlState::Finished, 0);
        let fresh = CrawlComparison::new(side(&older), side(&newer));
        kept.reuse_or([older, newer], is_first, fresh)
    }

    #[test]
    fn the_parts_of_a_list_share_one_comparison_also_while_a_crawl_runs() {
        use CrawlState::{Finished, Running};
        let kept = ComparisonCache::default();
        let first = part(&kept, crawl(2, Running, 1), true);
        assert!(Arc::ptr_eq(&first, &part(&kept, crawl(2, Running, 2), false)));
        assert!(!Arc::ptr_eq(&first, &part(&kept, crawl(2, Running, 2), true)));

        let ended = part(&kept, crawl(2, Finished, 3), false);
        part(&kept, crawl(3, Finished, 3), true);
        assert!(Arc::ptr_eq(&ended, &part(&kept, crawl(2, Finished, 3), true)));
        for id in 3..70 {
            part(&kept, crawl(id, Finished, 3), true);
        }
        assert!(!Arc::ptr_eq(&ended, &part(&kept, crawl(2, Finished, 3), true)));
    }
}
