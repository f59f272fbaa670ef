//! The background jobs. Each works until its token is cancelled, stops whole when it is dropped,
//! and may simply return an error: it is started again, and finds its place in the database.

use std::time::Duration;

use mannerly_policy::{MINUTE, SECOND};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::relayed::serve_other_nodes;
use super::supervisor::Supervisor;
use crate::feeds::Retention;
use crate::{Engine, Result, webhooks};

/// The jobs that claim sites, and fetch from them. Every node runs them.
pub(super) async fn site_jobs(engine: Engine, stop: &CancellationToken) -> Result<()> {
    tokio::try_join!(
        engine.scheduler.serve(SECOND / 2, stop),
        engine.articles.serve(SECOND / 2, stop),
        engine.crawls.serve(stop),
        serve_other_nodes(&engine, stop),
    )?;
    Ok(())
}

/// The jobs that a database needs once, and that hold no claims.
pub(super) async fn leader_jobs(
    engine: Engine,
    supervisor: &Supervisor,
    public_url: Option<&Url>,
    stop: &CancellationToken,
) {
    tokio::join!(
        supervisor.keep_running("websub", stop, || engine.websub.serve(public_url, SECOND, stop)),
        supervisor.keep_running("webhooks", stop, || webhooks::send_all(&engine.webhooks, stop)),
        supervisor.keep_running("schedules", stop, || follow_crawl_schedules(&engine, stop)),
        supervisor.keep_running("retention", stop, || apply_retention(&engine, stop)),
    );
}

async fn follow_crawl_schedules(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    while stop.run_until_cancelled(sleep(SECOND)).await.is_some() {
        engine.crawls.queue_due_schedules().await?;
    }
    Ok(())
}

async fn apply_retention(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    let Retention { entries, checks, events, private_feeds, crawls } = engine.config().retention;
    // Nothing outstays its time by more than a tenth.
    let shortest = [entries, crawls].into_iter().flatten().fold(checks, Duration::min);
    let every = (shortest.min(events).min(private_feeds) / 10).clamp(SECOND, 10 * MINUTE);
    tokio::try_join!(
        repeat(every, stop, || engine.feeds.apply_retention()),
        repeat(every, stop, || engine.crawls.apply_retention(crawls)),
        repeat(SECOND, stop, || engine.crawls.finish_removals()),
    )?;
    Ok(())
}

async fn repeat<F: Future<Output = Result<()>>>(
    pause: Duration,
    stop: &CancellationToken,
    work: impl Fn() -> F,
) -> Result<()> {
    while let Some(done) = stop.run_until_cancelled(work()).await {
        done?;
        stop.run_until_cancelled(sleep(pause)).await;
    }
    Ok(())
}
