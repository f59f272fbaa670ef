//! With several nodes, a stranger's validation is done by the node that governs the feed's site.

use std::time::Duration;

use mannerly_policy::{MINUTE, Note, Site};
use mannerly_store::processes::ProcessId;
use mannerly_store::validation_requests::{self, ValidationRequestId};
use tokio::time::{sleep, timeout};
use url::Url;

use super::Report;
use crate::feeds::FeedStore;
use crate::{Error, Result};

pub(super) const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Enough for the fetch, and for a dead node's sites to find a new one.
const PATIENCE: Duration = MINUTE.saturating_mul(3);

/// The URL's site, if it is for another node to ask.
pub(super) fn foreign_site(store: &FeedStore, url: &Url) -> Option<Site> {
    if !store.database.location().is_shared() {
        return None;
    }
    let own = *store.door.ownership().partitions().borrow();
    store.door.governors().site_of(url).filter(|site| !own.has(site))
}

pub(super) async fn ask_owner(store: &FeedStore, site: Site, url: Url) -> Result<Report> {
    let id = store.write(move |tx| validation_requests::insert(tx, &site, &url, PATIENCE)).await?;
    let report = timeout(PATIENCE, wait_for_report(store, id)).await;
    store.write(move |tx| validation_requests::remove(tx, id)).await?;
    report.unwrap_or_else(|_| {
        let message = "the node that looks after this site did not answer; try again later";
        Err(Error::Failed(Note::new("node_unavailable", message)))
    })
}

async fn wait_for_report(store: &FeedStore, id: ValidationRequestId) -> Result<Report> {
    loop {
        sleep(LOOK_EVERY).await;
        if let Some(report) = store.read(move |tx| validation_requests::get_result(tx, id)).await? {
            return Ok(report);
        }
    }
}

/// Claims the other nodes' requests for this node's sites.
pub(super) async fn take_requests(
    store: &FeedStore,
    node: ProcessId,
) -> Result<Vec<(ValidationRequestId, Url)>> {
    let own = *store.door.ownership().partitions().borrow();
    if !store.read(move |tx| validation_requests::any_waiting(tx, own)).await? {
        return Ok(Vec::new());
    }
    Ok(store.write(move |tx| validation_requests::claim_waiting(tx, own, node)).await?)
}
