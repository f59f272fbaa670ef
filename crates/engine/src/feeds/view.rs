//! Feeds, as the front ends show them.

use std::collections::HashMap;

use mannerly_formats::urls;
use mannerly_policy::schedule::{Explanation, Follower};
use mannerly_policy::{DAY, Time, websub};
use mannerly_store::checks::{self, Check};
use mannerly_store::feeds::{self, Feed, FeedId, Selection};
use mannerly_store::readers;
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::{FeedRef, Planner, mirror};
use crate::{Engine, Result};

/// The reader whom commands mean when they name none. They exist as soon as they follow a feed.
pub const DEFAULT_READER: &str = "me";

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
    pub websub: websub::Status,
    pub schedule: Explanation,
    /// Those of the last 48 hours, newest first. Lists of feeds leave them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Check>>,
}

type FollowersByFeed = HashMap<FeedId, Vec<Follower>>;

/// Which feeds to list.
#[derive(Debug, Clone, Default)]
pub enum FeedFilter {
    /// Those with a subscriber.
    #[default]
    Followed,
    FollowedBy(String),
    All,
}

/// A line of a reader's export. Its URL is whole, credentials included.
pub struct Exported {
    pub id: FeedId,
    pub url: Url,
    pub title: Option<String>,
}

impl Engine {
    pub async fn feed(&self, feed: FeedRef) -> Result<FeedView> {
        self.try_read_feeds(move |planner| Ok(planner.view_with_checks(planner.feed(&feed)?)?))
            .await
    }

    /// In the order of their ids.
    pub async fn list_feeds(
        &self,
        filter: FeedFilter,
        after: FeedId,
        limit: usize,
    ) -> Result<Vec<FeedView>> {
        self.try_read_feeds(move |planner| {
            let base = mirror::base_url(planner.tx)?;
            let page = planner.page(&filter, after, limit)?;
            let ids: Vec<_> = page.iter().map(|feed| feed.id).collect();
            let followers = planner.boosting_or_lapsed(&ids)?;
            page.into_iter().map(|feed| Ok(planner.view_among(feed, &base, &followers)?)).collect()
        })
        .await
    }

    pub async fn export(&self, reader: &str, after: FeedId, limit: usize) -> Result<Vec<Exported>> {
        let filter = FeedFilter::FollowedBy(reader.to_owned());
        let page = self.try_read_feeds(move |planner| planner.page(&filter, after, limit)).await?;
        let exported = |feed: Feed| Exported { id: feed.id, url: feed.url, title: feed.seen.title };
        Ok(page.into_iter().map(exported).collect())
    }

    /// The feed that anyone gets who adds this URL. It tells nothing of private ones at that URL.
    pub(crate) async fn shared_feed(&self, url: Url) -> Result<Option<FeedView>> {
        let read = self.read_feeds(move |planner| {
            let occupants = feeds::occupants(planner.tx, &url)?;
            let Some(shared) = occupants.iter().find(|one| one.access.is_open()) else {
                return Ok(None);
            };
            feeds::get(planner.tx, shared.feed)?
                .map(|feed| planner.view_with_checks(feed))
                .transpose()
        });
        Ok(read.await?)
    }
}

impl Planner<'_> {
    /// Counts afresh, so that it is true to this process's configuration.
    pub(crate) fn view_with_checks(&self, mut feed: Feed) -> mannerly_store::Result<FeedView> {
        self.count_posts(&mut feed)?;
        if !self.settings_match()? {
            self.count_readers(&mut feed)?;
        }
        let checks = checks::since(self.tx, feed.id, self.now - 2 * DAY)?;
        Ok(FeedView { checks: Some(checks), ..self.view(feed, &mirror::base_url(self.tx)?)? })
    }

    pub(super) fn view(&self, feed: Feed, base_url: &str) -> mannerly_store::Result<FeedView> {
        let followers = self.boosting_or_lapsed(&[feed.id])?;
        self.view_among(feed, base_url, &followers)
    }

    fn view_among(
        &self,
        mut feed: Feed,
        base_url: &str,
        followers: &FollowersByFeed,
    ) -> mannerly_store::Result<FeedView> {
        let mut schedule = self.explain(&mut feed, followers)?;
        let (websub, reason) = self.describe_hub(&feed)?;
        schedule.reasons.extend(reason);
        Ok(FeedView {
            id: feed.id,
            url: shown(&feed.url),
            private: feed.is_private(),
            subscribers: feed.facts.audience.subscribers,
            active_readers: feed.facts.audience.active,
            posts_30d: feed.facts.posts.recent,
            failures: feed.facts.failures,
            last_check: feed.facts.last_check,
            mirror_url: mirror::url(base_url, &feed),
            websub,
            schedule,
            checks: None,
            title: feed.seen.title,
            site_url: feed.seen.site_url,
        })
    }

    fn explain(
        &self,
        feed: &mut Feed,
        followers: &FollowersByFeed,
    ) -> mannerly_store::Result<Explanation> {
        let mut schedule = self.review(feed)?;
        if let Some(followers) = followers.get(&feed.id) {
            schedule.note_uncounted(followers, &feed.facts.audience, self.rules(), self.now);
        }
        let memory = self.engine.door().sites().memory(&self.site_of(&feed.url));
        schedule.note_pause(&memory, feed.host(), &self.engine.config().feeds.limits(), self.now);
        Ok(schedule.explain(self.rules()))
    }

    /// The followers whose boost or plan may not count, of which a feed's row says nothing.
    fn boosting_or_lapsed(&self, feeds: &[FeedId]) -> mannerly_store::Result<FollowersByFeed> {
        let mut followers = FollowersByFeed::new();
        let lapsed_by = self.now - self.rules().active_for;
        readers::each_boosting_or_lapsed(
            self.tx,
            feeds,
            lapsed_by,
            |(feed, plan, last_seen, boosts)| {
                followers.entry(feed).or_default().push(self.follower(&plan, last_seen, boosts));
            },
        )?;
        Ok(followers)
    }

    fn page(&self, filter: &FeedFilter, after: FeedId, limit: usize) -> Result<Vec<Feed>> {
        let selection = match filter {
            FeedFilter::Followed => Selection::Followed,
            FeedFilter::FollowedBy(name) => Selection::FollowedBy(self.reader_id(name)?),
            FeedFilter::All => Selection::All,
        };
        Ok(feeds::page(self.tx, selection, after, limit)?)
    }
}

pub(super) fn shown(url: &Url) -> String {
    urls::with_login_hidden(url.clone()).into()
}
