//! Crawls that repeat.

use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{CrawlOptions, CrawlSchedule, NewSchedule, ScheduleId};

use crate::extract::Path;
use crate::pages::flash::Flash;
use crate::pages::form;
use crate::problem::{Problem, Result};

const MOST_SHOWN: usize = 500;

/// The value and the label of each choice.
pub const REPEATS: [(&str, &str); 4] = [
    ("1h", "Every hour"),
    ("1day", "Every day"),
    ("7days", "Every week"),
    ("30days", "Every 30 days"),
];

/// The same for the crawls that a schedule keeps. The first is the usual one.
pub const KEEPS: [(&str, &str); 4] = [
    ("30", "Last 30 crawls"),
    ("7", "Last 7 crawls"),
    ("365", "Last 365 crawls"),
    ("all", "All crawls"),
];

pub async fn all(engine: &Engine) -> Result<Vec<CrawlSchedule>> {
    Ok(engine.crawls.schedules(ScheduleId::default(), MOST_SHOWN).await?)
}

pub async fn add(
    engine: &Engine,
    options: CrawlOptions,
    every: &str,
    keep: &str,
) -> Result<Response> {
    let every = humantime::parse_duration(every);
    let every = every.map_err(|error| Problem::invalid("invalid_form", error))?;
    let keep = match keep {
        "all" => None,
        number => form::optional(number, "the crawls to keep must be a number, 1 or more")?
            .or_else(NewSchedule::usual_keep),
    };
    let (CrawlSchedule { url, .. }, is_new) =
        engine.crawls.ensure_schedule(NewSchedule { every, keep, options }).await?;
    let flash = if is_new {
        Flash::done(format!("Scheduled. The first crawl of {url} starts now."))
    } else {
        Flash::warning(format!(
            "This crawl of {url} is on that schedule already, so nothing has changed. To change the \
             schedule, remove it first."
        ))
    };
    Ok(flash.on("/crawls"))
}

pub async fn remove(State(engine): State<Engine>, Path(id): Path<ScheduleId>) -> Result<Response> {
    engine.crawls.remove_schedule(id).await?;
    Ok(Flash::done("The schedule is removed. Its crawls stay.").on("/crawls"))
}
