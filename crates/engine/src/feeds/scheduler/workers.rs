//! The visits that are under way.

use std::collections::HashMap;
use std::panic;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Site, Time};
use mannerly_store::Result;
use mannerly_store::processes::ProcessId;
use tokio::sync::{Notify, Semaphore};
use tokio::task::{self, JoinSet};
use tokio_util::sync::CancellationToken;

use super::Progress;
use super::orders::{Orders, Scope};
use super::visit::visit;
use crate::Engine;

/// How many sites are worked on at once. One that pauses or hangs gives its place up.
const PLACES: usize = 1024;
/// How many sites one write claims.
const INTAKE: usize = 16;
/// While checks are backed up, only one site is taken on in this time: none then waits for ever.
const TRICKLE: Duration = Duration::from_millis(200);
const LOOK_FOR_ROOM: Duration = Duration::from_millis(5);

pub(super) struct Crew {
    pub engine: Engine,
    pub process: ProcessId,
    pub scope: Scope,
    /// How long requests in flight may go on after a stop.
    pub grace: Duration,
    pub progress: Progress,
    places: Arc<Semaphore>,
    stop: CancellationToken,
    tasks: JoinSet<(Site, Result<()>)>,
    visits: HashMap<Site, Handle>,
    last_start: Time,
}

struct Handle {
    task: task::Id,
    news: Arc<Notify>,
    stop: CancellationToken,
}

impl Crew {
    pub async fn new(
        engine: &Engine,
        scope: Scope,
        grace: Duration,
        stop: &CancellationToken,
    ) -> crate::Result<Self> {
        Ok(Self {
            engine: engine.clone(),
            process: engine.process().id().await?,
            scope,
            grace,
            progress: Progress::default(),
            places: Arc::new(Semaphore::new(PLACES)),
            stop: stop.child_token(),
            tasks: JoinSet::new(),
            visits: HashMap::new(),
            last_start: Time::MIN,
        })
    }

    /// How many sites to claim next.
    pub fn intake(&self) -> usize {
        let wanted = match self.engine.feeds().is_backed_up() {
            true => usize::from(self.engine.now().since(self.last_start) >= TRICKLE),
            false => INTAKE,
        };
        self.places.available_permits().min(wanted)
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The site must be claimed. Its visit releases it.
    pub fn start(&mut self, site: Site) {
        let (news, stop) = (Arc::new(Notify::new()), self.stop.child_token());
        let orders = Orders {
            engine: self.engine.clone(),
            process: self.process,
            site: site.clone(),
            scope: self.scope,
            news: news.clone(),
            stop: stop.clone(),
            grace: self.grace,
            progress: self.progress.clone(),
        };
        let place = self.places.clone().try_acquire_owned().ok();
        let task = self.tasks.spawn(async { (orders.site.clone(), visit(orders, place).await) });
        self.visits.insert(site, Handle { task: task.id(), news, stop });
        self.last_start = self.engine.now();
    }

    /// Tells a site's visit that one of its feeds was brought forward.
    pub fn tell(&self, site: &Site) {
        if let Some(visit) = self.visits.get(site) {
            visit.news.notify_one();
        }
    }

    pub fn stop_where(&self, unwanted: impl Fn(&Site) -> bool) {
        let visits = self.visits.iter().filter(|(site, _)| unwanted(site));
        visits.for_each(|(_, visit)| visit.stop.cancel());
    }

    /// Waits until a visit has ended or, if one is wanted, until a place may be free. Cancelling this
    /// loses nothing.
    pub async fn changed(&mut self, wants_place: bool) -> Result<()> {
        let is_backed_up = self.engine.feeds().is_backed_up();
        let place = async {
            if is_backed_up {
                tokio::time::sleep(LOOK_FOR_ROOM).await;
            }
            self.places.acquire().await
        };
        let mut ended = tokio::select! {
            Some(ended) = self.tasks.join_next_with_id() => Some(ended),
            _ = place, if wants_place => None,
            else => std::future::pending().await,
        };
        while let Some(joined) = ended.take().or_else(|| self.tasks.try_join_next_with_id()) {
            let (task, (site, result)) = match joined.map_err(|error| error.try_into_panic()) {
                Ok(ended) => ended,
                Err(Ok(cause)) => panic::resume_unwind(cause),
                Err(Err(_)) => continue,
            };
            // The site may have been claimed again between its release and now.
            if self.visits.get(&site).is_some_and(|visit| visit.task == task) {
                self.visits.remove(&site);
            }
            result?;
        }
        Ok(())
    }

    /// Starts no more requests, and lets those in flight end.
    pub async fn dismiss(mut self) -> Result<()> {
        self.stop.cancel();
        let mut result = Ok(());
        while !self.is_idle() {
            result = result.and(self.changed(false).await);
        }
        result
    }
}
