use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::feeds::{Analytics, DEFAULT_READER, FeedView, Subscriber};
use mannerly_engine::{Config, Engine};
use mannerly_policy::{SECOND, Site, Time};
use mannerly_report::badge::Tone;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use mannerly_store::checks::Check;
use mannerly_store::entries::Entry;
use mannerly_store::feeds::FeedId;
use serde::Deserialize;

use super::details::{About, PostItem};
use crate::extract::Path;
use crate::pages::PageLayout;
use crate::pages::chart::{Chart, Column, Shares};
use crate::pages::feed_badge::HasFeedBadge;
use crate::pages::form::{self, Form};
use crate::problem::Result;

/// After this the page is shown, and updates itself when the check is done.
const REFRESH_TIMEOUT: Duration = SECOND.saturating_mul(5);
const RECENT_DAYS: usize = 30;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum FeedAction {
    Refresh,
    Boost { reader: String },
    EndBoost { reader: String },
    Unfollow,
}

#[derive(Template)]
#[template(path = "feed.html")]
struct FeedPage<'a> {
    feed: &'a FeedView,
    analytics: &'a Analytics,
    config: &'a Config,
    site: Option<Site>,
    layout: &'a PageLayout,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(id): Path<FeedId>,
) -> Result<Response> {
    let analytics = &engine.feeds.analytics(id.into()).await?;
    let feed = &analytics.feed;
    let site = feed.url.parse().ok().and_then(|url| engine.door().governors().site_of(&url));
    let page = FeedPage { feed, analytics, config: engine.config(), site, layout: &layout };
    Ok(layout.render(feed.title.as_ref().unwrap_or(&feed.url), &page))
}

pub async fn act(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(id): Path<FeedId>,
    Form(action): Form<FeedAction>,
) -> Result<Response> {
    let feed = id.into();
    let done = match action {
        FeedAction::Refresh => {
            engine.scheduler.await_check(feed, REFRESH_TIMEOUT).await.map(|(feed, _)| feed)
        }
        FeedAction::Boost { reader } => engine.subscriptions.set_boost(&reader, feed, true).await,
        FeedAction::EndBoost { reader } => {
            engine.subscriptions.set_boost(&reader, feed, false).await
        }
        FeedAction::Unfollow => engine.subscriptions.remove(DEFAULT_READER, feed).await,
    };
    match done {
        Ok(feed) => form::redirect(&format!("/feeds/{}", feed.id)),
        Err(error) => show(State(engine), layout.with_error(error)?, Path(id)).await,
    }
}

impl FeedPage<'_> {
    fn checks(&self) -> &[Check] {
        self.feed.checks.as_deref().unwrap_or_default()
    }

    fn about(&self) -> About<'_> {
        About { feed: self.feed }
    }

    fn post<'a>(&self, entry: &'a Entry) -> PostItem<'a> {
        PostItem { entry, now: self.layout.now }
    }

    /// Whether a check is about to change the page.
    fn is_due(&self) -> bool {
        self.feed.schedule.next_check.is_some_and(|next| next <= self.layout.now + REFRESH_TIMEOUT)
    }

    fn is_followed(&self) -> bool {
        self.analytics.subscribers.iter().any(|reader| reader.name == DEFAULT_READER)
    }

    /// Whose boost the button changes: one who boosts, else one who may, else any.
    fn booster(&self) -> Option<&Subscriber> {
        let may =
            |reader: &Subscriber| self.config.plans.get(&reader.plan).is_some_and(|p| p.boost);
        self.analytics
            .subscribers
            .iter()
            .min_by_key(|reader| (!reader.subscription.boost, !may(reader)))
    }

    /// By day if there were posts lately, else by week.
    fn posts(&self) -> Chart {
        let days = &self.analytics.posts_by_day;
        let chart = |title, days: &[(Time, u64)], length, format| {
            let column = |days: &[(Time, u64)]| Column {
                label: days[0].0.written(format),
                values: vec![days.iter().map(|&(_, posts)| posts as f64).sum()],
            };
            let columns = days.chunks(length).map(column).collect();
            Chart { title, series: &[("Posts", Tone::Good)], columns }
        };
        let recent = &days[days.len().saturating_sub(RECENT_DAYS)..];
        let daily = chart("Posts per day", recent, 1, "%-d %b");
        if daily.is_empty() { chart("Posts per week", days, 7, "%-d %b %Y") } else { daily }
    }

    fn outcomes(&self) -> Shares {
        self.analytics.outcomes.iter().map(|sum| (sum.outcome.badge(), sum.checks)).collect()
    }

    /// The bytes that were downloaded, and those that 304s saved.
    fn traffic(&self) -> (u64, u64) {
        let sums = self.analytics.outcomes.iter();
        sums.fold((0, 0), |(sent, saved), sum| (sent + sum.bytes, saved + sum.saved_bytes))
    }
}
