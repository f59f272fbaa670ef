//! Working out the due times of many feeds again, when the configuration or a reader has changed.
//!
//! It goes in short steps, and what a stop has left undone is found in the database.

use std::collections::BTreeMap;

use mannerly_policy::Site;
use mannerly_policy::identity::StableHash;
use mannerly_store::feeds::settings::{self, SharedSetting};
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection};
use mannerly_store::readers::ReaderId;
use mannerly_store::{Result, readers};
use serde_json::json;

use super::{FeedContext, FeedTransaction, moves, schedule};
use crate::Config;

/// Work on many feeds is stored in parts of this size, so that it holds up no other write for long.
pub(crate) const FEEDS_PER_WRITE: usize = 250;
/// A step also ends once its feeds have so many subscribers to count.
const SUBSCRIBERS_PER_WRITE: u32 = 20_000;

pub(crate) async fn feeds_of_reader(context: &FeedContext, reader: ReaderId) -> Result<()> {
    let Some(reader) = context.read(move |tx| readers::get(tx, reader)).await? else {
        return Ok(());
    };
    replan_all(context, FeedSelection::FollowedBy(reader.id)).await?;
    context.write(move |tx| readers::settle(tx, &reader)).await
}

pub(crate) async fn opted_out(context: &FeedContext) -> Result<()> {
    replan_all(context, FeedSelection::OptedOut).await
}

/// Moves the feeds under a platform's suffix to the sites that they now belong to.
pub(crate) async fn platform(context: &FeedContext, suffix: Site) -> Result<()> {
    let mut after = FeedId::default();
    loop {
        let suffix = suffix.clone();
        let read = context.read(move |tx| feeds::ids_under(tx, &suffix, after, FEEDS_PER_WRITE));
        let ids = read.await?;
        let Some(&last) = ids.last() else { return Ok(()) };
        context.write_yielding(move |tx| regroup(tx, &ids)).await?;
        context.schedule_changed.notify_one();
        after = last;
    }
}

/// Goes through the feeds that a change of the configuration or of a reader has yet to reach.
pub(super) async fn catch_up(context: &FeedContext) -> Result<()> {
    // The hash is taken first, since a platform may be grouped meanwhile.
    let read =
        context.read(|tx| Ok((config_matches(tx)?, config_hash(tx), readers::unsettled(tx)?)));
    let (matches, hash, unsettled) = read.await?;
    if !matches {
        let mut next = Some(FeedId::default());
        while let Some(after) = next {
            let hash = hash.clone();
            next = context.write_and_wake(move |tx| step_toward_config(tx, &hash, after)).await?;
        }
    }
    for reader in unsettled {
        feeds_of_reader(context, reader).await?;
    }
    Ok(())
}

/// Goes on from where this process or any other with its configuration has got to.
fn step_toward_config(tx: &FeedTransaction, hash: &str, after: FeedId) -> Result<Option<FeedId>> {
    let stored = settings::get(tx, SharedSetting::Planning)?.unwrap_or_default();
    if stored == hash {
        return Ok(None);
    }
    let after = replanned_through(&stored, hash).map_or(after, |last| last.max(after));
    let last = replan_some(tx, FeedSelection::All, after)?;
    let progress = last.map_or_else(|| hash.to_owned(), |last| format!("{hash}{THROUGH}{last}"));
    settings::set(tx, SharedSetting::Planning, &progress)?;
    Ok(last)
}

/// Between the hash and the last feed that it has reached, while there are more.
const THROUGH: &str = " through ";

fn replanned_through(stored: &str, hash: &str) -> Option<FeedId> {
    stored.strip_prefix(hash)?.strip_prefix(THROUGH)?.parse().ok()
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
        Some(stored) if stored == own || replanned_through(&stored, &own).is_some() => Ok(()),
        Some(_) => settings::set(tx, SharedSetting::Planning, "mixed"),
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

async fn replan_all(context: &FeedContext, selection: FeedSelection) -> Result<()> {
    let mut next = Some(FeedId::default());
    while let Some(after) = next {
        next = context.write_yielding(move |tx| replan_some(tx, selection, after)).await?;
        context.schedule_changed.notify_one();
    }
    Ok(())
}

/// Takes one step, and returns its last feed if more may follow.
fn replan_some(
    tx: &FeedTransaction,
    selection: FeedSelection,
    after: FeedId,
) -> Result<Option<FeedId>> {
    let page = feeds::page(tx, selection, after, FEEDS_PER_WRITE)?;
    let length = feeds_per_recount(&page);
    let is_last = length == page.len() && length < FEEDS_PER_WRITE;
    let mut step = page[..length].to_vec();
    for feed in &mut step {
        moves::regroup(tx, feed)?;
    }
    schedule::count_readers(tx, &mut step)?;
    schedule::count_posts(tx, &mut step)?;

    let mut changed = Vec::new();
    for (before, feed) in page.iter().zip(step) {
        let mut updated = feed.clone();
        schedule::update(tx, &mut updated)?;
        if updated != *before {
            changed.push(feed);
        }
    }
    schedule::save_all(tx, &mut changed)?;
    Ok(if is_last { None } else { Some(page[length - 1].id) })
}

/// How many of the feeds, from the first, one write can count the readers of. One at least.
pub(crate) fn feeds_per_recount(feeds: &[Feed]) -> usize {
    let mut subscribers = 0_u32;
    let fills_the_step = |feed: &Feed| {
        subscribers = subscribers.saturating_add(feed.facts.audience.subscribers);
        subscribers >= SUBSCRIBERS_PER_WRITE
    };
    feeds.iter().position(fills_the_step).map_or(feeds.len(), |index| index + 1)
}

fn regroup(tx: &FeedTransaction, ids: &[FeedId]) -> Result<()> {
    let mut moved = Vec::new();
    for mut feed in feeds::get_all(tx, ids.iter().copied())?.into_values() {
        if moves::regroup(tx, &mut feed)? {
            moved.push(feed);
        }
    }
    schedule::save_all(tx, &mut moved)
}
