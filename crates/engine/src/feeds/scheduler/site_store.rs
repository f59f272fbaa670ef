//! What site workers read and write besides their checks. Those of many sites share a transaction.

use std::collections::HashMap;

use mannerly_policy::{Site, Time};
use mannerly_store::feeds::sites::{self, Release};
use mannerly_store::feeds::{self, Feed, FeedId, due};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Result, Tx};

use super::due_feeds::DueFeeds;
use crate::batcher::Batcher;
use crate::feeds::momentum::Momentum;
use crate::feeds::{FeedContext, FeedTransaction, schedule};

const SITES_PER_BATCH: usize = 256;
const FEEDS_PER_BATCH: usize = 1024;

pub(super) struct SiteStore {
    context: FeedContext,
    momentum: Momentum,
    rankings: Batcher<(Site, Time), DueFeeds>,
    loads: Batcher<WantedFeeds, LoadedFeeds>,
    releases: Batcher<FinishedSite, ()>,
}

struct WantedFeeds {
    site: Site,
    ids: Vec<FeedId>,
    due_by: Time,
}

#[derive(Default)]
struct LoadedFeeds {
    due: Vec<Feed>,
    /// Readers have lapsed or posts have aged since their due times were stored.
    put_off: Vec<FeedId>,
}

pub(super) struct FinishedSite {
    pub site: Site,
    pub postponement: Option<Postponement>,
    pub was_prompt: Option<bool>,
}

/// Some of a site's feeds were left due, because their host pauses.
#[derive(Clone, Copy)]
pub(super) struct Postponement {
    pub until: Time,
    /// Feeds that fall due after this were not looked at, and may be on other hosts.
    pub ranked_by: Time,
    /// The site is not worth another look for those before this time.
    pub others_not_before: Time,
}

impl SiteStore {
    pub fn new(context: &FeedContext, momentum: Momentum, process: ProcessId) -> Self {
        let shared = context.clone();
        let rankings = Batcher::new(SITES_PER_BATCH, move |sites: Vec<_>| {
            let context = shared.clone();
            async move { context.read(move |tx| DueFeeds::of_sites(tx, &sites)).await }
        });
        let shared = context.clone();
        let loads = Batcher::new(FEEDS_PER_BATCH, move |wanted: Vec<_>| {
            let context = shared.clone();
            async move { context.read(move |tx| load_all(tx, &wanted)).await }
        });
        let shared = context.clone();
        let releases = Batcher::new(SITES_PER_BATCH, move |sites: Vec<_>| {
            let context = shared.clone();
            async move { context.write_yielding(move |tx| release_all(tx, process, &sites)).await }
        });
        Self { context: context.clone(), momentum, rankings, loads, releases }
    }

    pub async fn rank(&self, site: Site, by: Time) -> Result<DueFeeds> {
        let _waiting = self.momentum.wait();
        self.rankings.submit((site, by), 1).await
    }

    /// Reads those of the feeds that are still due. One that is put off gets its new due time here.
    pub async fn load_due(&self, site: Site, ids: Vec<FeedId>, due_by: Time) -> Result<Vec<Feed>> {
        let _waiting = self.momentum.wait();
        let rows = ids.len();
        let LoadedFeeds { due, put_off } =
            self.loads.submit(WantedFeeds { site, ids, due_by }, rows).await?;
        if !put_off.is_empty() {
            let write = self.context.write_yielding(move |tx| {
                let feeds = feeds::get_all(tx, put_off.iter().copied())?;
                schedule::save_all(tx, &mut Vec::from_iter(feeds.into_values()))
            });
            write.await?;
        }
        Ok(due)
    }

    pub async fn release(&self, site: FinishedSite) -> Result<()> {
        let _waiting = self.momentum.wait();
        self.releases.submit(site, 1).await
    }
}

fn load_all(tx: &FeedTransaction, wanted: &[WantedFeeds]) -> Result<Vec<LoadedFeeds>> {
    let ids = wanted.iter().flat_map(|one| one.ids.iter().copied());
    let mut feeds = Vec::from_iter(feeds::get_all(tx, ids)?.into_values());
    schedule::recount_stale(tx, &mut feeds)?;
    let mut feeds: HashMap<_, _> =
        feeds.into_iter().map(|feed| ((feed.id, feed.site.clone()), feed)).collect();

    let mut all = Vec::new();
    for WantedFeeds { site, ids, due_by } in wanted {
        let is_due = |feed: &Feed| feed.due.is_some_and(|due| due <= *due_by);
        let mut loaded = LoadedFeeds::default();
        for &id in ids {
            let Some(mut feed) = feeds.remove(&(id, site.clone())).filter(is_due) else { continue };
            schedule::update(tx, &mut feed)?;
            if is_due(&feed) { loaded.due.push(feed) } else { loaded.put_off.push(id) }
        }
        all.push(loaded);
    }
    Ok(all)
}

fn release_all(tx: &Tx, process: ProcessId, finished: &[FinishedSite]) -> Result<Vec<()>> {
    let postponed =
        finished.iter().filter_map(|one| Some((&one.site, one.postponement?.ranked_by)));
    let others_due = due::next(tx, postponed)?;
    let mut releases = HashMap::new();
    for FinishedSite { site, postponement, was_prompt } in finished {
        let not_before = match (postponement, others_due.get(site)) {
            (None, _) => Time::MIN,
            (Some(pause), None) => pause.until,
            // While one host pauses, the feeds of the site's other hosts still fall due.
            (Some(pause), Some(&due)) => due.max(pause.others_not_before).min(pause.until),
        };
        releases.insert(site, Release { not_before, was_prompt: *was_prompt });
    }
    sites::release(tx, process, &releases)?;
    Ok(vec![(); finished.len()])
}
