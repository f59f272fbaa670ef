//! With several nodes, a stranger's validation is done by the node that governs the feed's site.

use std::time::Duration;

use mannerly_policy::{MINUTE, Note, Site};
use mannerly_store::processes::ProcessId;
use mannerly_store::validation_requests::{self, ValidationRequestId};
use tokio::time::{sleep, timeout};
use url::Url;

use super::Report;
use crate::feeds::FeedContext;
use crate::{Error, Result};

pub(super) const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Enough for the fetch, and for a dead node's sites to find a new one.
const PATIENCE: Duration = MINUTE.saturating_mul(3);

/// The URL's site, if it is for another node to ask.
pub(super) fn foreign_site(context: &FeedContext, url: &Url) -> Option<Site> {
    if !context.store.location().is_shared() {
        return None;
    }
    context.door.governors().site_of(url).filter(|site| !context.door.ownership().owns(site))
}

pub(super) async fn ask_owner(context: &FeedContext, site: Site, url: Url) -> Result<Report> {
    let id =
        context.write(move |tx| validation_requests::insert(tx, &site, &url, PATIENCE)).await?;
    let report = timeout(PATIENCE, wait_for_report(context, id)).await;
    context.write(move |tx| validation_requests::remove(tx, id)).await?;
    report.unwrap_or_else(|_| {
        let message = "the node that looks after this site did not answer; try again later";
        Err(Error::Failed(Note::new("node_unavailable", message)))
    })
}

async fn wait_for_report(context: &FeedContext, id: ValidationRequestId) -> Result<Report> {
    loop {
        sleep(LOOK_EVERY).await;
        if let Some(report) =
            context.read(move |tx| validation_requests::get_result(tx, id)).await?
        {
            return Ok(report);
        }
    }
}

/// Claims the other nodes' requests for this node's sites.
pub(super) async fn take_requests(
    context: &FeedContext,
    node: ProcessId,
) -> Result<Vec<(ValidationRequestId, Url)>> {
    let own = context.door.ownership().owned();
    if !context.read(move |tx| validation_requests::any_waiting(tx, own)).await? {
        return Ok(Vec::new());
    }
    Ok(context.write(move |tx| validation_requests::claim_waiting(tx, own, node)).await?)
}
