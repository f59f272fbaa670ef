//! With several nodes, a validation or a discovery is done by the node that governs the URL's site.

use std::time::Duration;

use mannerly_policy::{MINUTE, Note, Site};
use mannerly_store::processes::ProcessId;
use mannerly_store::validation_requests::{self, Question, ValidationRequestId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::feeds::FeedContext;
use crate::{Error, Result};

pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Enough for the fetch, and for a dead node's sites to find a new one.
const PATIENCE: Duration = MINUTE.saturating_mul(3);

/// The URL's site, if it is for another node to ask.
pub(crate) fn foreign_site(context: &FeedContext, url: &Url) -> Option<Site> {
    if !context.store.location().is_shared() {
        return None;
    }
    context.door.governors().site_of(url).filter(|site| !context.door.ownership().owns(site))
}

pub(crate) async fn ask_owner<T: DeserializeOwned + Send + 'static>(
    context: &FeedContext,
    site: Site,
    question: Question,
    url: Url,
) -> Result<T> {
    let id = context
        .write(move |tx| validation_requests::insert(tx, &site, question, &url, PATIENCE))
        .await?;
    let answer = timeout(PATIENCE, wait_for_answer(context, id)).await;
    context.write(move |tx| validation_requests::remove(tx, id)).await?;
    answer.unwrap_or_else(|_| {
        let message = "the node that looks after this site did not answer; try again later";
        Err(Error::Failed(Note::new("node_unavailable", message)))
    })
}

async fn wait_for_answer<T: DeserializeOwned + Send + 'static>(
    context: &FeedContext,
    id: ValidationRequestId,
) -> Result<T> {
    loop {
        sleep(LOOK_EVERY).await;
        if let Some(answer) =
            context.read(move |tx| validation_requests::get_result(tx, id)).await?
        {
            return Ok(answer);
        }
    }
}

/// Claims the other nodes' requests for this node's sites.
pub(crate) async fn take_requests(
    context: &FeedContext,
    node: ProcessId,
) -> Result<Vec<(ValidationRequestId, Question, Url)>> {
    let own = context.door.ownership().owned();
    if !context.read(move |tx| validation_requests::any_waiting(tx, own)).await? {
        return Ok(Vec::new());
    }
    Ok(context.write(move |tx| validation_requests::claim_waiting(tx, own, node)).await?)
}

pub(crate) async fn answer(
    context: &FeedContext,
    id: ValidationRequestId,
    answer: impl Serialize + Send + 'static,
) -> Result<()> {
    Ok(context.write(move |tx| validation_requests::set_result(tx, id, &answer)).await?)
}
