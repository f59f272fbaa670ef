//! Feeds, as the front ends show them.

use std::collections::HashMap;

use mannerly_formats::urls;
use mannerly_policy::schedule::{Explanation, Follower};
use mannerly_policy::{DAY, Time, websub};
use mannerly_store::checks::{self, Check};
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::{Result, readers};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::{FeedRef, FeedTransaction, hub, lookup, mirror_url, replan, schedule};

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Feed)]
pub struct FeedView {
    pub id: FeedId,
    /// With `***` in place of a password.
    pub url: String,
    pub title: Option<String>,
    /// The web site that the feed belongs to.
    pub site_url: Option<String>,
    /// It has a login or headers, or is one reader's own.
    pub private: bool,
    pub subscribers: u32,
    pub active_readers: u32,
    pub posts_30d: u32,
    /// Failed or rate-limited checks in a row.
    pub failures: u32,
    pub last_check: Option<Time>,
    pub mirror_url: String,
    pub websub: websub::WebSubStatus,
    pub schedule: Explanation,
    /// Those of the last 48 hours, newest first. Lists of feeds leave them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Check>>,
}

type FollowersByFeed = HashMap<FeedId, Vec<Follower>>;

/// The feed that anyone gets who adds this URL. It tells nothing of private ones at that URL.
pub(crate) fn shared_feed(tx: &FeedTransaction, url: &Url) -> Result<Option<FeedView>> {
    let at_url = feeds::ever_at_url(tx, url)?;
    if let Some(shared) = at_url.iter().find(|one| one.access.is_open())
        && let Some(feed) = feeds::get(tx, shared.feed)?
    {
        return Ok(Some(with_checks(tx, feed)?));
    }
    Ok(None)
}

/// Of the feed that is named, or of the one that it became.
pub(crate) fn named(tx: &FeedTransaction, name: &FeedRef) -> crate::Result<FeedView> {
    Ok(with_checks(tx, lookup::feed(tx, name)?)?)
}

/// Counts afresh, so that it is true to this process's configuration.
pub(crate) fn with_checks(tx: &FeedTransaction, mut feed: Feed) -> Result<FeedView> {
    schedule::count_posts(tx, [&mut feed])?;
    if !replan::config_matches(tx)? {
        schedule::count_readers(tx, [&mut feed])?;
    }
    let checks = checks::since(tx, feed.id, tx.now - 2 * DAY)?;
    let followers = boosting_or_lapsed(tx, &[feed.id])?;
    Ok(FeedView { checks: Some(checks), ..build(tx, feed, &mirror_url::base(tx)?, &followers)? })
}

pub(super) fn list(tx: &FeedTransaction, mut feeds: Vec<Feed>) -> Result<Vec<FeedView>> {
    schedule::recount_stale(tx, &mut feeds)?;
    let base_url = mirror_url::base(tx)?;
    let ids: Vec<_> = feeds.iter().map(|feed| feed.id).collect();
    let followers = boosting_or_lapsed(tx, &ids)?;
    feeds.into_iter().map(|feed| build(tx, feed, &base_url, &followers)).collect()
}

fn build(
    tx: &FeedTransaction,
    mut feed: Feed,
    base_url: &str,
    followers: &FollowersByFeed,
) -> Result<FeedView> {
    let mut schedule = explain(tx, &mut feed, followers)?;
    let (websub, reason) = hub::describe(tx, &feed)?;
    schedule.reasons.extend(reason);
    Ok(FeedView {
        id: feed.id,
        url: shown_url(&feed.url),
        private: feed.is_private(),
        subscribers: feed.facts.audience.subscribers,
        active_readers: feed.facts.audience.active,
        posts_30d: feed.facts.posts.recent,
        failures: feed.facts.failures,
        last_check: feed.facts.last_check,
        mirror_url: mirror_url::of(base_url, &feed),
        websub,
        schedule,
        checks: None,
        title: feed.last_document.title,
        site_url: feed.last_document.site_url,
    })
}

fn explain(
    tx: &FeedTransaction,
    feed: &mut Feed,
    followers: &FollowersByFeed,
) -> Result<Explanation> {
    let mut schedule = schedule::update(tx, feed)?;
    if let Some(followers) = followers.get(&feed.id) {
        schedule.note_uncounted(followers, &feed.facts.audience, tx.rules(), tx.now);
    }
    let memory = tx.door.governors().memory(&tx.site_of(&feed.url));
    schedule.note_pause(&memory, feed.host(), &tx.config.feeds.limits(), tx.now);
    Ok(schedule.explain(tx.rules()))
}

/// The followers whose boost or plan may not count, of which a feed's row says nothing.
fn boosting_or_lapsed(tx: &FeedTransaction, feeds: &[FeedId]) -> Result<FollowersByFeed> {
    let mut followers = FollowersByFeed::new();
    let lapsed_by = tx.now - tx.rules().active_for;
    for group in readers::boosting_or_lapsed(tx, feeds, lapsed_by)? {
        let follower = tx.follower(&group.plan, group.last_seen, group.boosts);
        followers.entry(group.feed).or_default().push(follower);
    }
    Ok(followers)
}

pub(super) fn shown_url(url: &Url) -> String {
    urls::with_login_hidden(url.clone()).into()
}
