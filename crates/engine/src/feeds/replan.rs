//! Working out the due times of many feeds again, when the configuration or a reader has changed.

use std::collections::BTreeMap;

use mannerly_policy::Site;
use mannerly_policy::identity::StableHash;
use mannerly_store::feeds::settings::{self, SharedSetting};
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection};
use mannerly_store::{Result, Tx};
use serde_json::json;

use super::{FeedContext, FeedTransaction, moves, schedule};
use crate::Config;

/// Work on many feeds is stored in parts of this size, so that it holds up no other write for long.
pub(crate) const FEEDS_PER_WRITE: usize = 2000;

pub(crate) async fn selection(context: &FeedContext, selection: FeedSelection) -> Result<()> {
    let page = move |tx: &Tx, after| feeds::page(tx, selection, after, FEEDS_PER_WRITE);
    change_all(context, page, replan_feed).await
}

/// Moves the feeds under a platform's suffix to the sites that they now belong to.
pub(crate) async fn platform(context: &FeedContext, suffix: Site) -> Result<()> {
    let page = move |tx: &Tx, after| feeds::page_under(tx, &suffix, after, FEEDS_PER_WRITE);
    change_all(context, page, regroup_feed).await
}

/// Goes through all feeds if the schedule's rules, the plans or the groups of domains have changed.
pub(super) async fn if_config_changed(context: &FeedContext) -> Result<()> {
    // The hash is taken first, since a platform may be grouped meanwhile.
    let (matches, hash) = context.read(|tx| Ok((config_matches(tx)?, config_hash(tx)))).await?;
    if matches {
        return Ok(());
    }
    selection(context, FeedSelection::All).await?;
    context.write(move |tx| settings::set(tx, SharedSetting::Planning, &hash)).await
}

/// Whether the stored due times were worked out with this process's configuration.
pub(super) fn config_matches(tx: &FeedTransaction) -> Result<bool> {
    let stored = settings::get(tx, SharedSetting::Planning)?;
    Ok(stored.is_none_or(|stored| stored == config_hash(tx)))
}

/// To be called before feeds are added. Those added under another configuration than the rest
/// make the next scheduler go through them all.
pub(crate) fn note_config(tx: &FeedTransaction) -> Result<()> {
    let own = config_hash(tx);
    match settings::get(tx, SharedSetting::Planning)? {
        None => settings::set(tx, SharedSetting::Planning, &own),
        Some(stored) if stored != own => settings::set(tx, SharedSetting::Planning, "mixed"),
        Some(_) => Ok(()),
    }
}

/// It is stored, so it is made of the configuration's own words, which no renaming in the code changes.
fn config_hash(tx: &FeedTransaction) -> String {
    let Config { schedule, plans, sites, .. } = tx.config;
    let plans: Vec<_> =
        plans.iter().map(|(name, plan)| (name, plan.max_interval, plan.boost)).collect();
    let groups = BTreeMap::from_iter(sites.groups.leaders());
    let config = json!([schedule, plans, groups, tx.door.governors().platforms()]);
    StableHash::of(config.to_string()).0.to_string()
}

async fn change_all(
    context: &FeedContext,
    page_after: impl Fn(&Tx, FeedId) -> Result<Vec<Feed>> + Clone + Send + 'static,
    change: fn(&FeedTransaction, Feed) -> Result<()>,
) -> Result<()> {
    let mut next = Some(FeedId::default());
    while let Some(after) = next {
        let page_after = page_after.clone();
        let write = context.write_and_wake(move |tx| {
            let page = page_after(tx, after)?;
            let last_if_full = page.get(FEEDS_PER_WRITE - 1).map(|feed| feed.id);
            for feed in page {
                change(tx, feed)?;
            }
            Ok(last_if_full)
        });
        next = write.await?;
    }
    Ok(())
}

fn regroup_feed(tx: &FeedTransaction, mut feed: Feed) -> Result<()> {
    if moves::regroup(tx, &mut feed)? { schedule::save(tx, &mut feed) } else { Ok(()) }
}

fn replan_feed(tx: &FeedTransaction, mut feed: Feed) -> Result<()> {
    let before = feed.clone();
    moves::regroup(tx, &mut feed)?;
    schedule::count_readers(tx, &mut feed)?;
    schedule::count_posts(tx, &mut feed)?;

    let mut updated = feed.clone();
    schedule::update(tx, &mut updated)?;
    if updated == before { Ok(()) } else { schedule::save(tx, &mut feed) }
}
