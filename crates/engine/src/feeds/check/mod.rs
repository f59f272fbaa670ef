//! One check of one feed: the request, what its response means, and the write that records it.

pub(crate) mod discovery;
pub(crate) mod examine;
mod moving;
mod record;
mod request;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use mannerly_fetch::Routed;
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::checks::Check;
use mannerly_store::feeds::Feed;

use crate::Engine;
pub(super) use examine::Report;
use moving::{Lead, Pursuit};
pub(super) use record::record;
pub(super) use request::request;

/// Takes a check that began at `started` from its response to its record. `None` if the feed was
/// changed or erased meanwhile, so that the response is not its own any more.
pub(super) async fn finish(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    routed: Routed,
) -> Result<Option<Check>> {
    let work = examine_and_record(engine, feed, started, routed);
    // One document that trips up a parser must not stop the checks of all others.
    if let Ok(recorded) = AssertUnwindSafe(work).catch_unwind().await {
        return recorded;
    }
    let message = "a fault in Mannerly stopped the check; please report it, with the feed";
    record(engine, feed, started, Report::failure(Note::new("internal_error", message))).await
}

async fn examine_and_record(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    routed: Routed,
) -> Result<Option<Check>> {
    let report = examine::examine(engine, feed, routed).await;
    let mut report = discovery::follow_links(engine, feed, report).await;
    let Some(lead) = Lead::of(feed, &report) else {
        return record(engine, feed, started, report).await;
    };
    // What the old URL gave is stored first, since the new one may not list it.
    report.is_last = false;
    let Some(check) = record(engine, feed, started, report).await? else { return Ok(None) };
    match lead.pursue(engine, feed).await {
        Pursuit::Arrived(report) => record(engine, feed, started, *report).await,
        pursuit => {
            let is_circular = matches!(pursuit, Pursuit::Circular);
            record::stay(engine, feed, started, is_circular).await.map(|()| Some(check))
        }
    }
}
