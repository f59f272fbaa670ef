//! With several nodes, a stranger's validation is done by the node that governs the feed's site.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use mannerly_policy::{MINUTE, Note, Site};
use mannerly_store::errands::{self, ErrandId};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Asker, Report};
use crate::{Engine, Error, Result};

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Enough for the fetch, and for a dead node's sites to find a new one.
const PATIENCE: Duration = MINUTE.saturating_mul(3);

impl Engine {
    /// The URL's site, if it is for another node to ask.
    pub(super) fn foreign_site(&self, url: &Url) -> Option<Site> {
        let site = self.door().sites().of(url).filter(|_| self.store().location().is_shared());
        site.filter(|site| !self.partitions().borrow().has(site))
    }

    pub(super) async fn relay_validation(&self, site: Site, url: Url) -> Result<Report> {
        let id = self.store().write(move |tx| errands::ask(tx, &site, &url, PATIENCE)).await?;
        let report = timeout(PATIENCE, self.relayed_report(id)).await;
        self.store().write(move |tx| errands::remove(tx, id)).await?;
        report.unwrap_or_else(|_| {
            let message = "the node that looks after this site did not answer; try again later";
            Err(Error::Failed(Note::new("node_unavailable", message)))
        })
    }

    async fn relayed_report(&self, id: ErrandId) -> Result<Report> {
        loop {
            sleep(LOOK_EVERY).await;
            if let Some(report) = self.store().read(move |tx| errands::answer_to(tx, id)).await? {
                return Ok(report);
            }
        }
    }

    /// The job that validates for the other nodes. What it leaves undone goes to its successor.
    pub(crate) async fn validate_for_others(&self, stop: &CancellationToken) -> Result<()> {
        if !self.store().location().is_shared() {
            return Ok(());
        }
        let mut running = FuturesUnordered::new();
        let mut looks = interval(LOOK_EVERY);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                () = stop.cancelled() => return Ok(()),
                Some(ended) = running.next() => ended?,
                _ = looks.tick() => {
                    let taken = self.take_errands().await?.into_iter();
                    running.extend(taken.map(|(id, url)| self.run_errand(id, url)));
                }
            }
        }
    }

    async fn take_errands(&self) -> Result<Vec<(ErrandId, Url)>> {
        let (own, node) = (self.partitions(), self.process().id().await?);
        let own = *own.borrow();
        if !self.store().read(move |tx| errands::any_waiting(tx, own)).await? {
            return Ok(Vec::new());
        }
        Ok(self.store().write(move |tx| errands::take(tx, own, node)).await?)
    }

    async fn run_errand(&self, id: ErrandId, url: Url) -> Result<()> {
        let report = self.validate_here(url, Asker::Public).await?;
        Ok(self.store().write(move |tx| errands::answer(tx, id, &report)).await?)
    }
}
