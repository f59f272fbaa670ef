use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::feeds::{Analytics, DEFAULT_READER, FeedView, Subscriber};
use mannerly_engine::{Config, Engine};
use mannerly_policy::{SECOND, Site, Time};
use mannerly_store::checks::Check;
use mannerly_store::feeds::FeedId;
use serde::Deserialize;

use crate::extract::Path;
use crate::pages::badge::{Badged, Tone};
use crate::pages::chart::{Chart, Column, Shares};
use crate::pages::form::{self, Form};
use crate::pages::wording::{Moment, Number, Span, Words};
use crate::pages::{Frame, Page};
use crate::problem::{Problem, Result};

/// After this the page is shown, and takes in the check when it comes.
const REFRESH_PATIENCE: Duration = SECOND.saturating_mul(5);
const RECENT_DAYS: usize = 30;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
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
    error: Option<String>,
    now: Time,
}

pub async fn show(
    State(engine): State<Engine>,
    frame: Frame,
    Path(id): Path<FeedId>,
) -> Result<Page> {
    page(&engine, &frame, id, None).await
}

pub async fn act(
    State(engine): State<Engine>,
    frame: Frame,
    Path(id): Path<FeedId>,
    Form(action): Form<Action>,
) -> Result<Response> {
    let feed = id.into();
    let done = match action {
        Action::Refresh => {
            engine.scheduler.await_check(feed, REFRESH_PATIENCE).await.map(|(feed, _)| feed)
        }
        Action::Boost { reader } => engine.subscriptions.set_boost(&reader, feed, true).await,
        Action::EndBoost { reader } => engine.subscriptions.set_boost(&reader, feed, false).await,
        Action::Unfollow => engine.subscriptions.remove(DEFAULT_READER, feed).await,
    };
    let path = done.map(|feed| format!("/feeds/{}", feed.id)).map_err(Problem::from);
    form::conclude(path, |error| page(&engine, &frame, id, Some(error))).await
}

async fn page(engine: &Engine, frame: &Frame, id: FeedId, error: Option<String>) -> Result<Page> {
    let analytics = &engine.feeds.analytics(id.into()).await?;
    let (feed, config) = (&analytics.feed, engine.config());
    let site = feed.url.parse().ok().and_then(|url| engine.door().sites().of(&url));
    let page = FeedPage { feed, analytics, config, site, error, now: frame.now };
    Ok(frame.around(feed.title.as_ref().unwrap_or(&feed.url), &page))
}

impl FeedPage<'_> {
    fn checks(&self) -> &[Check] {
        self.feed.checks.as_deref().unwrap_or_default()
    }

    /// Whether a check is about to change the page.
    fn is_due(&self) -> bool {
        self.feed.schedule.next_check.is_some_and(|next| next <= self.now + REFRESH_PATIENCE)
    }

    fn is_followed(&self) -> bool {
        self.analytics.subscribers.iter().any(|reader| reader.name == DEFAULT_READER)
    }

    /// Whose boost the button changes: one who boosts, else one who may, else any.
    fn booster(&self) -> Option<&Subscriber> {
        let may =
            |reader: &Subscriber| self.config.plans.get(&reader.plan).is_some_and(|p| p.boost);
        self.analytics.subscribers.iter().min_by_key(|reader| (!reader.boosts, !may(reader)))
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
        Some(chart("Posts per day", recent, 1, "%-d %b"))
            .filter(|daily| !daily.is_empty())
            .unwrap_or_else(|| chart("Posts per week", days, 7, "%-d %b %Y"))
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
