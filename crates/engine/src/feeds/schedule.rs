//! Keeps each feed's due time true to its facts.

use mannerly_fetch::Error;
use mannerly_policy::schedule::{Audience, Follower, Rules, Schedule};
use mannerly_policy::{Site, Time};
use mannerly_store::entries::marks;
use mannerly_store::feeds::{self, Feed, sites};
use mannerly_store::{Result, Tx, optouts, readers};
use url::Url;

use crate::Engine;

/// The engine, within one transaction and at one moment.
pub(crate) struct Planner<'a> {
    pub engine: &'a Engine,
    pub tx: &'a Tx<'a>,
    pub now: Time,
}

impl Engine {
    pub(crate) async fn read_feeds<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Planner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (engine, now) = (self.clone(), self.now());
        self.store().read(move |tx| work(&Planner { engine: &engine, tx, now })).await
    }

    pub(crate) async fn write_feeds<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Planner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (engine, now) = (self.clone(), self.now());
        self.store().write(move |tx| work(&Planner { engine: &engine, tx, now })).await
    }

    /// As [`Engine::write_feeds`], for work that may bring a check forward.
    pub(crate) async fn change_feeds<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Planner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let done = self.write_feeds(work).await;
        self.feeds().changed.notify_one();
        done
    }
}

impl Planner<'_> {
    pub fn rules(&self) -> &Rules {
        &self.engine.config().schedule
    }

    pub fn site_of(&self, url: &Url) -> Site {
        // A URL without a host fails its check, and until then any site will do.
        self.engine.door().sites().of(url).unwrap_or_else(|| Site::from_stored(""))
    }

    /// The door may not yet know that another process has removed an opt-out.
    pub fn is_opted_out(&self, url: &Url) -> Result<bool> {
        match self.engine.door().check(url) {
            Err(Error::OptedOut { domain }) => optouts::contains(self.tx, &domain),
            _ => Ok(false),
        }
    }

    /// A plan that is no longer configured promises nothing.
    pub fn follower(&self, plan: &str, last_seen: Option<Time>, boosts: bool) -> Follower {
        let plan = self.engine.config().plans.get(plan).unwrap_or_default();
        Follower { plan, last_seen, boosts }
    }

    pub fn count_readers(&self, feed: &mut Feed) -> Result<()> {
        let mut audience = Audience::default();
        readers::each_follower(self.tx, feed.id, |(plan, last_seen, boosts)| {
            audience.add(self.follower(&plan, last_seen, boosts), 1, self.rules(), self.now);
        })?;
        feed.facts.audience = audience;
        Ok(())
    }

    pub fn count_posts(&self, feed: &mut Feed) -> Result<()> {
        feed.facts.posts = marks::posts(self.tx, feed.id, self.rules().post_window, self.now)?;
        Ok(())
    }

    /// Brings the feed up to the present, in memory only.
    pub fn review(&self, feed: &mut Feed) -> Result<Schedule> {
        if feed.facts.audience.is_stale(self.now) {
            self.count_readers(feed)?;
        }
        if feed.facts.posts.is_stale(self.now) {
            self.count_posts(feed)?;
        }
        feed.facts.opted_out = self.is_opted_out(&feed.url)?;
        let schedule = Schedule::of(&feed.facts, feed.id.0.cast_unsigned(), self.rules(), self.now);
        let is_followed = feed.facts.audience.subscribers > 0;
        if is_followed && feed.merger.is_none() {
            feed.due = schedule.next_check.into_iter().chain(feed.asked).min();
        } else {
            feed.asked = None;
            feed.due = None;
        }
        feed.interval = if feed.asked.is_some() { None } else { schedule.interval };
        if is_followed || !feed.is_private() {
            feed.abandoned = None;
            feed.abandoned_by = None;
        } else {
            feed.abandoned.get_or_insert(self.now);
        }
        Ok(schedule)
    }

    /// Stores the feed with the due time that its facts now give.
    pub fn save(&self, feed: &mut Feed) -> Result<()> {
        let was_due = feed.due;
        self.follow_hub(feed)?;
        self.review(feed)?;
        feeds::save(self.tx, feed)?;
        match feed.due {
            Some(due) if was_due.is_none_or(|was_due| due < was_due) => {
                sites::wake(self.tx, &feed.site, due)
            }
            _ => Ok(()),
        }
    }
}
