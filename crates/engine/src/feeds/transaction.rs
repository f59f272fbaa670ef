//! Reading and writing feeds in the database, with the configuration and the time at hand.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use mannerly_fetch::{Clock, Door};
use mannerly_policy::schedule::{Follower, ScheduleRules};
use mannerly_policy::{Site, Time};
use mannerly_store::events::{self, StoredEvent};
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, Store, Tx, optouts};
use tokio::sync::Notify;
use url::Url;

use crate::Config;
use crate::error::lift_store_error;
use crate::events::FeedEventData;

/// What all work on feeds needs. It runs [`FeedTransaction`]s.
#[derive(Clone)]
pub(crate) struct FeedContext {
    pub config: Arc<Config>,
    pub door: Door,
    pub clock: Clock,
    pub store: Store,
    /// Wakes the scheduler, since a due time may have come forward.
    pub schedule_changed: Arc<Notify>,
}

/// A database transaction, and all that a feed's schedule depends on besides its row.
pub(crate) struct FeedTransaction<'a> {
    tx: &'a Tx<'a>,
    pub config: &'a Config,
    pub door: &'a Door,
    pub now: Time,
    /// Whether the database has each domain that the door takes to be opted out.
    confirmed_optouts: RefCell<HashMap<String, bool>>,
}

/// What a [`FeedTransaction`] takes with it to the database's thread.
struct ScheduleInputs {
    config: Arc<Config>,
    door: Door,
    now: Time,
}

impl ScheduleInputs {
    fn with<'a>(&'a self, tx: &'a Tx) -> FeedTransaction<'a> {
        let Self { config, door, now } = self;
        FeedTransaction { tx, config, door, now: *now, confirmed_optouts: RefCell::default() }
    }
}

impl FeedContext {
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FeedTransaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let inputs = self.schedule_inputs();
        self.store.read(move |tx| work(&inputs.with(tx))).await
    }

    /// For work that brings no check forward.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FeedTransaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let inputs = self.schedule_inputs();
        self.store.write(move |tx| work(&inputs.with(tx))).await
    }

    /// For work on feeds that exist, which changes neither their URLs nor their subscribers. It
    /// holds up no write but one on the same feeds, and may be run more than once.
    pub async fn write_yielding<T: Send + 'static>(
        &self,
        work: impl Fn(&FeedTransaction) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let inputs = self.schedule_inputs();
        self.store.write_yielding(move |tx| work(&inputs.with(tx))).await
    }

    fn schedule_inputs(&self) -> ScheduleInputs {
        ScheduleInputs {
            config: self.config.clone(),
            door: self.door.clone(),
            now: self.clock.now(),
        }
    }

    pub async fn write_and_wake<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FeedTransaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let written = self.write(work).await;
        self.schedule_changed.notify_one();
        written
    }

    /// For a user's request, which may be turned down.
    pub async fn try_read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FeedTransaction) -> crate::Result<T> + Send + 'static,
    ) -> crate::Result<T> {
        self.read(|tx| lift_store_error(work(tx))).await?
    }

    /// A request that is turned down must not have written anything.
    pub async fn try_write_and_wake<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FeedTransaction) -> crate::Result<T> + Send + 'static,
    ) -> crate::Result<T> {
        self.write_and_wake(|tx| lift_store_error(work(tx))).await?
    }
}

impl<'a> Deref for FeedTransaction<'a> {
    type Target = Tx<'a>;

    fn deref(&self) -> &Tx<'a> {
        self.tx
    }
}

impl FeedTransaction<'_> {
    pub fn rules(&self) -> &ScheduleRules {
        &self.config.schedule
    }

    pub fn site_of(&self, url: &Url) -> Site {
        // A URL without a host fails its check, and until then any site will do.
        self.door.governors().site_of(url).unwrap_or_else(|| Site::from_stored(""))
    }

    /// The door may not yet know that another process has removed an opt-out.
    pub fn is_opted_out(&self, url: &Url) -> Result<bool> {
        let Err(mannerly_fetch::Error::OptedOut { domain }) = self.door.check(url) else {
            return Ok(false);
        };
        if let Some(&is_opted_out) = self.confirmed_optouts.borrow().get(&domain) {
            return Ok(is_opted_out);
        }
        let is_opted_out = optouts::contains(self, &domain)?;
        self.confirmed_optouts.borrow_mut().insert(domain, is_opted_out);
        Ok(is_opted_out)
    }

    /// A plan that is no longer configured promises nothing.
    pub fn follower(&self, plan: &str, last_seen: Option<Time>, boosts: bool) -> Follower {
        let plan = self.config.plans.get(plan).unwrap_or_default();
        Follower { plan, last_seen, boosts }
    }

    pub fn event<T: FeedEventData>(&self, feed: FeedId, data: T) -> StoredEvent {
        let data = Some(serde_json::json!(data));
        StoredEvent { data, ..StoredEvent::new(T::KIND, feed.0, self.now) }
    }

    pub fn emit(&self, feed: FeedId, data: impl FeedEventData) -> Result<()> {
        events::append(self, &self.event(feed, data))
    }
}
