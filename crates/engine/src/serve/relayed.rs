//! Answers what other nodes ask about this node's sites.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use mannerly_store::validation_requests::{Question, ValidationRequestId};
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::discover::Start;
use crate::validate::Asker;
use crate::{Engine, Result, relay};

/// What it leaves undone goes to its successor.
pub(crate) async fn serve_other_nodes(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    if !engine.store().location().is_shared() {
        return Ok(());
    }
    let node = engine.scheduler.process.id().await?;
    let context = &engine.validator.context;
    let mut running = FuturesUnordered::new();
    let mut looks = interval(relay::LOOK_EVERY);
    looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = stop.cancelled() => return Ok(()),
            Some(ended) = running.next() => ended?,
            _ = looks.tick() => {
                for (id, question, url) in relay::take_requests(context, node).await? {
                    running.push(answer(engine, id, question, url));
                }
            }
        }
    }
}

async fn answer(
    engine: &Engine,
    id: ValidationRequestId,
    question: Question,
    url: Url,
) -> Result<()> {
    let context = &engine.validator.context;
    if question == Question::Validate {
        let report = engine.validator.validate_here(url, Asker::Public).await?;
        return relay::answer(context, id, report).await;
    }
    let start = Start { url, may_use_http: question == Question::DiscoverOverAnyScheme };
    relay::answer(context, id, engine.discoverer.discover_here(start).await).await
}
