//! The people who read feeds: their plans, what they follow, and the entries that reach them.

mod choices;
mod entries;
mod following;
mod import;
mod privacy;
mod subscriptions;

use mannerly_policy::{Note, Time};
use mannerly_store::feeds::{self, FeedSelection};
use mannerly_store::readers::{self, Reader, ReaderId};
use serde::Deserialize;
use utoipa::ToSchema;

pub use choices::{SubscriptionChange, checked_folders};
pub use entries::{Entries, EntryFilter};
pub use import::{Import, ImportedFeed};
pub use privacy::Privacy;
pub use subscriptions::Subscriptions;

use crate::feeds::replan::{self, FEEDS_PER_WRITE};
use crate::feeds::{FeedContext, FeedTransaction, erasure, lookup};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Readers {
    pub(crate) context: FeedContext,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReaderChange {
    pub plan: Option<String>,
    pub last_seen: Option<Time>,
}

impl Readers {
    /// Creates or changes a reader, and says whether they are new.
    pub async fn set(&self, name: &str, change: ReaderChange) -> Result<(Reader, bool)> {
        if let Some(plan) = &change.plan {
            self.require_plan(plan)?;
        }
        let name = name.to_owned();
        let (reader, created) = self
            .context
            .try_write_and_wake(move |tx| {
                let (before, created) = lookup::reader_or_new(tx, &name)?;
                let mut reader = Reader {
                    plan: change.plan.unwrap_or_else(|| before.plan.clone()),
                    last_seen: change.last_seen.or(before.last_seen),
                    ..before.clone()
                };
                reader.unsettled |= !created && affects_schedules(tx, &before, &reader);
                readers::save(tx, &reader)?;
                Ok((reader, created))
            })
            .await?;
        if reader.unsettled {
            replan::feeds_of_reader(&self.context, reader.id).await?;
        }
        Ok((reader, created))
    }

    pub async fn get(&self, name: &str) -> Result<Reader> {
        let name = name.to_owned();
        self.context.try_read(move |tx| lookup::reader(tx, &name)).await
    }

    pub async fn list(&self, after: ReaderId, limit: usize) -> Result<Vec<Reader>> {
        Ok(self.context.read(move |tx| readers::page(tx, after, limit)).await?)
    }

    /// Removes a reader with their subscriptions, and erases the private feeds that they were the
    /// last to follow.
    pub async fn remove(&self, name: &str) -> Result<Reader> {
        let reader = self.get(name).await;
        if let Ok(Reader { id, .. }) = reader {
            while !self.context.write(move |tx| remove_part_of(tx, id)).await? {}
        }
        // Whoever repeats a removal that was cut short may find no such reader, and completes it.
        erasure::finish(&self.context).await?;
        reader
    }

    fn require_plan(&self, plan: &str) -> Result<()> {
        let plans = &self.context.config.plans;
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

/// An active reader who is seen again, by far the commonest change, changes no schedule.
fn affects_schedules(tx: &FeedTransaction, before: &Reader, after: &Reader) -> bool {
    let was_active =
        tx.follower(&before.plan, before.last_seen, false).is_active(tx.rules(), tx.now);
    let seen_again = before.last_seen.is_some() && before.last_seen <= after.last_seen;
    before.plan != after.plan || before.last_seen != after.last_seen && !(was_active && seen_again)
}

/// Ends some of the reader's subscriptions. Once there is none it removes the reader, and says so.
fn remove_part_of(tx: &FeedTransaction, reader: ReaderId) -> mannerly_store::Result<bool> {
    let selection = FeedSelection::FollowedBy(reader);
    let followed = feeds::page(tx, selection, Default::default(), FEEDS_PER_WRITE)?;
    let part = &followed[..replan::feeds_per_recount(&followed)];
    let part: Vec<_> = part.iter().map(|feed| feed.id).collect();
    following::unsubscribe(tx, reader, &part)?;
    let is_done = followed.is_empty() && erasure::erase_abandoned_by(tx, reader)?;
    if is_done {
        readers::remove(tx, reader)?;
    }
    Ok(is_done)
}
