//! Puts off the checks that an outage of our own network keeps from being made.

use std::collections::HashMap;

use mannerly_policy::Time;
use mannerly_policy::connectivity::NetworkWait;
use mannerly_store::Result;
use mannerly_store::feeds::{self, FeedId};

use crate::batcher::Batcher;
use crate::feeds::{FeedContext, FeedTransaction, schedule};

const FEEDS_PER_WRITE: usize = 256;

/// The feeds of many sites share a write.
pub(super) struct NetworkWaits(Batcher<(Vec<FeedId>, Time), ()>);

impl NetworkWaits {
    pub fn new(context: &FeedContext) -> Self {
        let shared = context.clone();
        Self(Batcher::new(FEEDS_PER_WRITE, move |groups: Vec<_>| {
            let context = shared.clone();
            async move { context.write_yielding(move |tx| put_off_all(tx, &groups)).await }
        }))
    }

    pub async fn put_off(&self, feeds: &[FeedId], outage_since: Time) -> Result<()> {
        for part in feeds.chunks(FEEDS_PER_WRITE) {
            self.0.submit((part.to_vec(), outage_since), part.len()).await?;
        }
        Ok(())
    }
}

fn put_off_all(tx: &FeedTransaction, groups: &[(Vec<FeedId>, Time)]) -> Result<Vec<()>> {
    let outages: HashMap<_, _> =
        groups.iter().flat_map(|(ids, since)| ids.iter().map(|&id| (id, *since))).collect();
    let mut feeds = Vec::from_iter(feeds::get_all(tx, outages.keys().copied())?.into_values());
    feeds.retain(|feed| feed.due.is_some_and(|due| due <= tx.now));
    for feed in &mut feeds {
        let wait = NetworkWait { outage_since: outages[&feed.id], put_off_at: tx.now };
        feed.facts.network_wait = Some(wait);
        // The check at the end of the wait serves whoever asked for one.
        feed.extra_checks.due = None;
    }
    schedule::save_all(tx, &mut feeds)?;
    Ok(vec![(); groups.len()])
}
