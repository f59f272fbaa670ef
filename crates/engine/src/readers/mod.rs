//! Readers: their plans, and when they were last seen.

use mannerly_policy::{Note, Time};
use mannerly_store::feeds::{self, Selection};
use mannerly_store::readers::{self, Reader, ReaderId};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{FEEDS_PER_WRITE, Planner};
use crate::{Engine, Error, Result};

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReaderChange {
    pub plan: Option<String>,
    pub last_seen: Option<Time>,
}

impl Engine {
    /// Creates or changes a reader, and says whether they are new.
    pub async fn set_reader(&self, name: &str, change: ReaderChange) -> Result<(Reader, bool)> {
        if let Some(plan) = &change.plan {
            self.require_plan(plan)?;
        }
        let name = name.to_owned();
        let (reader, created) = self
            .try_change_feeds(move |planner| {
                let (before, created) = planner.reader_or_new(&name)?;
                let mut reader = Reader {
                    plan: change.plan.unwrap_or_else(|| before.plan.clone()),
                    last_seen: change.last_seen.or(before.last_seen),
                    ..before.clone()
                };
                reader.unsettled |= !created && planner.matters(&before, &reader);
                readers::save(planner.tx, &reader)?;
                Ok((reader, created))
            })
            .await?;
        if reader.unsettled {
            let id = reader.id;
            self.recount(Selection::FollowedBy(id)).await?;
            self.store().write(move |tx| readers::settle(tx, id)).await?;
        }
        Ok((reader, created))
    }

    pub async fn reader(&self, name: &str) -> Result<Reader> {
        let name = name.to_owned();
        self.try_read_feeds(move |planner| planner.reader(&name)).await
    }

    pub async fn readers(&self, after: ReaderId, limit: usize) -> Result<Vec<Reader>> {
        Ok(self.store().read(move |tx| readers::page(tx, after, limit)).await?)
    }

    /// Removes a reader with their subscriptions, and erases the private feeds that they were the
    /// last to follow.
    pub async fn remove_reader(&self, name: &str) -> Result<Reader> {
        let reader = self.reader(name).await?;
        let id = reader.id;
        while !self.write_feeds(move |planner| planner.remove_part_of(id)).await? {}
        Ok(reader)
    }

    fn require_plan(&self, plan: &str) -> Result<()> {
        let plans = &self.config().plans;
        if plans.get(plan).is_some() {
            return Ok(());
        }
        let known: Vec<_> = plans.iter().map(|(name, _)| name).collect();
        let message = format!(
            "there is no plan {plan:?}; choose one of {}, or define it under [plans]",
            known.join(", ")
        );
        Err(Error::Invalid(Note::new("no_such_plan", message)))
    }
}

impl Planner<'_> {
    /// An active reader who is seen again, by far the commonest change, changes no schedule.
    fn matters(&self, before: &Reader, after: &Reader) -> bool {
        let was_active =
            self.follower(&before.plan, before.last_seen, false).is_active(self.rules(), self.now);
        let seen_again = before.last_seen.is_some() && before.last_seen <= after.last_seen;
        before.plan != after.plan
            || before.last_seen != after.last_seen && !(was_active && seen_again)
    }

    /// Ends some of the reader's subscriptions. After the last it removes the reader, and says so.
    fn remove_part_of(&self, reader: ReaderId) -> mannerly_store::Result<bool> {
        let selection = Selection::FollowedBy(reader);
        let followed = feeds::page(self.tx, selection, Default::default(), FEEDS_PER_WRITE)?;
        for feed in &followed {
            self.unsubscribe(reader, feed.id)?;
        }
        let is_done = self.erase_abandoned_by(reader)? && followed.len() < FEEDS_PER_WRITE;
        if is_done {
            readers::remove(self.tx, reader)?;
        }
        Ok(is_done)
    }
}
