use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::feeds::{Analytics, DEFAULT_READER, FeedView, Subscriber};
use mannerly_engine::{Config, Engine};
use mannerly_policy::{Site, Time};
use mannerly_report::badge::Tone;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use mannerly_store::checks::Check;
use mannerly_store::entries::Entry;
use mannerly_store::feeds::FeedId;

use super::actions::REFRESH_TIMEOUT;
use super::details::{About, PostItem};
use crate::extract::Path;
use crate::pages::PageLayout;
use crate::pages::chart::{Chart, Column, Shares};
use crate::pages::feed_badge::HasFeedBadge;
use crate::pages::notes::NoteWords;
use crate::problem::Result;

const RECENT_DAYS: usize = 30;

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

    fn is_due(&self) -> bool {
        self.feed.schedule.next_check.is_some_and(|next| next <= self.layout.now + REFRESH_TIMEOUT)
    }

    fn is_followed(&self) -> bool {
        self.analytics.subscribers.iter().any(|reader| reader.name == DEFAULT_READER)
    }

    fn may_boost(&self, reader: &Subscriber) -> bool {
        self.config.plans.get(&reader.plan).is_some_and(|plan| plan.boost)
    }

    fn boosting_plans(&self) -> Vec<&str> {
        self.config.plans.iter().filter(|(_, plan)| plan.boost).map(|(name, _)| name).collect()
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
