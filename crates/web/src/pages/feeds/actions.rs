//! The buttons of a feed's page.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::feeds::{DEFAULT_READER, FeedView};
use mannerly_engine::readers::ReaderChange;
use mannerly_policy::SECOND;
use mannerly_report::wording::TimeWords;
use mannerly_store::feeds::FeedId;
use serde::Deserialize;

use crate::extract::Path;
use crate::pages::flash::Flash;
use crate::pages::form::{self, Form};
use crate::problem::Result;

/// After this the page is shown, and updates itself when the check is done.
pub const REFRESH_TIMEOUT: Duration = SECOND.saturating_mul(5);

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum FeedAction {
    Refresh,
    Follow,
    Unfollow,
    Boost { reader: String },
    EndBoost { reader: String },
    SetPlan { reader: String, plan: String },
}

pub async fn act(
    State(engine): State<Engine>,
    Path(id): Path<FeedId>,
    Form(action): Form<FeedAction>,
) -> Result<Response> {
    let subscriptions = &engine.subscriptions;
    let flash = match action {
        FeedAction::Refresh => return refresh(&engine, id).await,
        FeedAction::Follow => {
            subscriptions.follow(DEFAULT_READER, id.into()).await?;
            Flash::done("You follow this feed.")
        }
        FeedAction::Unfollow => {
            subscriptions.remove(DEFAULT_READER, id.into()).await?;
            Flash::done("You no longer follow this feed.")
        }
        FeedAction::Boost { reader } => {
            boosted(&reader, &subscriptions.set_boost(&reader, id.into(), true).await?)
        }
        FeedAction::EndBoost { reader } => {
            let feed = subscriptions.set_boost(&reader, id.into(), false).await?;
            let others = if feed.boosted { " Another reader still boosts the feed." } else { "" };
            Flash::done(format!("The boost for the reader {reader} has ended.{others}"))
        }
        FeedAction::SetPlan { reader, plan } => {
            let change = ReaderChange { plan: Some(plan.clone()), last_seen: None };
            engine.readers.set(&reader, change).await?;
            Flash::done(format!("The plan for the reader {reader} is now {plan}, for every feed."))
        }
    };
    Ok(flash.on(&format!("/feeds/{id}")))
}

async fn refresh(engine: &Engine, id: FeedId) -> Result<Response> {
    let mut paused_until = engine.feeds.paused_until(id.into()).await?;
    paused_until.take_if(|until| *until <= engine.now() + REFRESH_TIMEOUT);
    let patience = if paused_until.is_some() { Duration::ZERO } else { REFRESH_TIMEOUT };
    let (feed, was_checked) = engine.scheduler.await_check(id.into(), patience).await?;

    let page = format!("/feeds/{}", feed.id);
    if was_checked {
        return Ok(form::redirect(&page));
    }
    let message = match paused_until {
        Some(until) => {
            format!("The site is paused until {} UTC. The refresh follows then.", until.clock())
        }
        None => "The check is under way, or waits its turn. This page will show it.".to_owned(),
    };
    Ok(Flash::warning(message).on(&page))
}

fn boosted(reader: &str, feed: &FeedView) -> Flash {
    let done = format!("Boosted for the reader {reader}.");
    match feed.schedule.reasons.iter().find(|reason| reason.code == "boost_no_effect") {
        Some(obstacle) => Flash::warning(format!("{done} {obstacle}")),
        None => Flash::done(format!("{done} It is checked {}.", feed.schedule.in_words)),
    }
}
