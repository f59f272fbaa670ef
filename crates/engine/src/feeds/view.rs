//! Feeds, as the front ends show them.

use std::collections::HashMap;
use std::slice;

use mannerly_formats::feed::FeedDetails;
use mannerly_formats::subscriptions::Folder;
use mannerly_formats::urls;
use mannerly_policy::schedule::{Explanation, Follower};
use mannerly_policy::{DAY, Note, Time, websub};
use mannerly_store::checks::{self, Check};
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection};
use mannerly_store::readers::ReaderId;
use mannerly_store::subscriptions::{self, Subscription};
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
    // CSV has the fields in this order, so new ones go last.
    /// Why the last check brought no feed. Null after a good one.
    pub last_error: Option<Note>,
    /// An active reader whose plan allows it has boosted the feed. If that changes nothing, the
    /// schedule has the reason `boost_no_effect`.
    pub boosted: bool,
    #[serde(flatten)]
    pub details: FeedDetails,
    /// Only where a reader is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub subscription: Option<Subscription>,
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

/// As [`named`], with the reader's subscription if they have one.
pub(crate) fn for_reader(
    tx: &FeedTransaction,
    name: &FeedRef,
    reader: ReaderId,
) -> crate::Result<FeedView> {
    let mut view = with_checks(tx, lookup::feed_for(tx, name, reader)?)?;
    view.subscription = subscriptions::of_reader(tx, reader, [view.id])?.remove(&view.id);
    Ok(view)
}

/// Counts afresh, so that it is true to this process's configuration.
pub(crate) fn with_checks(tx: &FeedTransaction, mut feed: Feed) -> Result<FeedView> {
    schedule::count_posts(tx, [&mut feed])?;
    if !replan::config_matches(tx)? {
        schedule::count_readers(tx, [&mut feed])?;
    }
    let checks = checks::since(tx, feed.id, tx.now - 2 * DAY)?;
    let mut details = ViewDetails::of(tx, slice::from_ref(&feed))?;
    Ok(FeedView { checks: Some(checks), ..build(tx, feed, &mut details)? })
}

pub(super) fn list(tx: &FeedTransaction, mut feeds: Vec<Feed>) -> Result<Vec<FeedView>> {
    schedule::recount_stale(tx, &mut feeds)?;
    let mut details = ViewDetails::of(tx, &feeds)?;
    feeds.into_iter().map(|feed| build(tx, feed, &mut details)).collect()
}

/// A page of the reader's feeds, each with their subscription.
pub(crate) fn list_for_reader(
    tx: &FeedTransaction,
    reader: ReaderId,
    folder: Option<&Folder>,
    after: FeedId,
    limit: usize,
) -> Result<Vec<FeedView>> {
    let feeds = match folder {
        None => feeds::page(tx, FeedSelection::FollowedBy(reader), after, limit)?,
        Some(folder) => {
            let ids = subscriptions::feeds_in_folder(tx, reader, folder, after, limit)?;
            let mut feeds = feeds::get_all(tx, ids.iter().copied())?;
            ids.iter().filter_map(|id| feeds.remove(id)).collect()
        }
    };
    let mut subscriptions = subscriptions::of_reader(tx, reader, feeds.iter().map(|feed| feed.id))?;
    let mut views = list(tx, feeds)?;
    for view in &mut views {
        view.subscription = subscriptions.remove(&view.id);
    }
    Ok(views)
}

/// What the views of some feeds need besides their rows.
struct ViewDetails {
    base_url: String,
    of_documents: HashMap<FeedId, FeedDetails>,
    followers: FollowersByFeed,
    hubs: HashMap<FeedId, (websub::WebSubStatus, Note)>,
}

impl ViewDetails {
    fn of(tx: &FeedTransaction, feeds: &[Feed]) -> Result<Self> {
        let ids: Vec<_> = feeds.iter().map(|feed| feed.id).collect();
        Ok(Self {
            base_url: mirror_url::base(tx)?,
            of_documents: feeds::details::of_all(tx, ids.iter().copied())?,
            followers: boosting_or_lapsed(tx, &ids)?,
            hubs: hub::describe(tx, feeds)?,
        })
    }
}

fn build(tx: &FeedTransaction, mut feed: Feed, details: &mut ViewDetails) -> Result<FeedView> {
    let mut schedule = explain(tx, &mut feed, &details.followers)?;
    let (websub, reason) = details.hubs.remove(&feed.id).unzip();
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
        mirror_url: mirror_url::of(&details.base_url, &feed),
        websub: websub.unwrap_or_default(),
        schedule,
        checks: None,
        last_error: feed.last_error,
        boosted: feed.facts.audience.boosted,
        details: details.of_documents.remove(&feed.id).unwrap_or_default(),
        subscription: None,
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

pub(crate) fn shown_url(url: &Url) -> String {
    urls::with_login_hidden(url.clone()).into()
}
