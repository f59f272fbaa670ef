//! With several nodes, a stranger's validation is done by the node that governs the feed's site.

use std::time::Duration;

use mannerly_policy::{MINUTE, Note, Site};
use mannerly_store::errands::{self, ErrandId};
use mannerly_store::processes::ProcessId;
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
    let own = *store.door.tenancy().partitions().borrow();
    store.door.sites().of(url).filter(|site| !own.has(site))
}

pub(super) async fn ask_owner(store: &FeedStore, site: Site, url: Url) -> Result<Report> {
    let id = store.write(move |tx| errands::ask(tx, &site, &url, PATIENCE)).await?;
    let report = timeout(PATIENCE, wait_for_report(store, id)).await;
    store.write(move |tx| errands::remove(tx, id)).await?;
    report.unwrap_or_else(|_| {
        let message = "the node that looks after this site did not answer; try again later";
        Err(Error::Failed(Note::new("node_unavailable", message)))
    })
}

async fn wait_for_report(store: &FeedStore, id: ErrandId) -> Result<Report> {
    loop {
        sleep(LOOK_EVERY).await;
        if let Some(report) = store.read(move |tx| errands::answer_to(tx, id)).await? {
            return Ok(report);
        }
    }
}

/// Claims the other nodes' requests for this node's sites.
pub(super) async fn take_requests(
    store: &FeedStore,
    node: ProcessId,
) -> Result<Vec<(ErrandId, Url)>> {
    let own = *store.door.tenancy().partitions().borrow();
    if !store.read(move |tx| errands::any_waiting(tx, own)).await? {
        return Ok(Vec::new());
    }
    Ok(store.write(move |tx| errands::take(tx, own, node)).await?)
}
