//! The scheduler of a process that runs for good.

use std::time::Duration;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{SECOND, Time};
use mannerly_store::feeds::sites;
use tokio_util::sync::CancellationToken;

use super::Tally;
use super::crew::Crew;
use super::orders::Scope;
use crate::{Engine, Result};

#[derive(Debug, Clone, Copy)]
pub struct SchedulerOptions {
    /// How often to look for what other processes have changed.
    pub look_every: Duration,
    /// How long requests in flight may go on after a stop. Those that take longer stay due.
    pub grace: Duration,
}

impl Default for SchedulerOptions {
    fn default() -> Self {
        Self { look_every: SECOND / 2, grace: 30 * SECOND }
    }
}

impl Engine {
    /// Checks each feed as it falls due, until `stop` or until the database fails.
    pub async fn check_feeds(
        &self,
        stop: CancellationToken,
        options: SchedulerOptions,
    ) -> Result<()> {
        let mut crew = Crew::new(self, Scope::Ongoing, options.grace, &stop).await?;
        let catch_up = async {
            let followed = stop.run_until_cancelled(self.keep_following_settings()).await;
            Ok(followed.unwrap_or(Ok(()))?)
        };
        let worked = tokio::try_join!(catch_up, crew.serve(&stop, options.look_every));
        let dismissed = crew.dismiss().await;
        worked.and(Ok(dismissed?))
    }

    /// All checks and pushes since this process started.
    pub fn check_tally(&self) -> Tally {
        *self.feeds().tally.lock()
    }
}

impl Crew {
    async fn serve(&mut self, stop: &CancellationToken, look_every: Duration) -> Result<()> {
        let engine = self.engine.clone();
        let mut partitions = engine.partitions();
        let (mut next_look, mut ready) = (engine.now(), None);
        while !stop.is_cancelled() {
            if next_look <= engine.now() {
                engine.process().free_dead_claims().await?;
                next_look = engine.now() + look_every;
            }
            let owned = *partitions.borrow();
            ready = self.dispatch(owned, ready).await?;
            let overdue = ready.is_some_and(|ready| ready <= engine.now());
            let wake = ready.filter(|_| !overdue).map_or(next_look, |ready| ready.min(next_look));
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                Ok(()) = partitions.changed() => {
                    let owned = *partitions.borrow();
                    self.stop_where(|site| !owned.has(site));
                }
                changed = self.changed(overdue) => changed?,
                () = engine.feeds().changed.notified() => {}
                () = engine.clock().sleep_until(wake) => {}
            }
        }
        Ok(())
    }

    /// Starts visits to the sites that are ready and passes news on. Says when the next is ready,
    /// which it takes back as `ready` to save a look.
    async fn dispatch(
        &mut self,
        partitions: Partitions,
        ready: Option<Time>,
    ) -> Result<Option<Time>> {
        let (store, process) = (self.engine.store().clone(), self.process);
        let (now, places) = (self.engine.now(), self.intake());
        let can_start = |ready: Option<Time>| places > 0 && ready.is_some_and(|ready| ready <= now);
        if !can_start(ready) {
            let look = store.read(move |tx| {
                Ok((sites::next_ready(tx, &partitions)?, sites::with_news(tx, process)?))
            });
            let (ready, news) = look.await?;
            if news.is_empty() && !can_start(ready) {
                return Ok(ready);
            }
        }

        let claim = store.write(move |tx| {
            let news = sites::with_news(tx, process)?;
            news.iter().try_for_each(|site| sites::clear_news(tx, site))?;
            let claimed = sites::claim_ready(tx, process, &partitions, now, places)?;
            Ok((news, claimed, sites::next_ready(tx, &partitions)?))
        });
        let (news, claimed, ready) = claim.await?;
        news.iter().for_each(|site| self.tell(site));
        claimed.into_iter().for_each(|site| self.start(site));
        Ok(ready)
    }
}
