//! Subscriptions to WebSub hubs.
//!
//! All state is in the database: a check notes the hub that a feed names, a job asks the hubs,
//! and whichever process gets a hub's call or push answers it.

mod callback;
mod feed;
mod job;
mod request;
#[cfg(test)]
pub(crate) mod test_hub;
#[cfg(test)]
mod tests;

use mannerly_store::Result;
use mannerly_store::websub::{self, Stored, SubscriptionId};

pub use callback::Inbox;
pub(crate) use job::run;

use crate::Engine;
use crate::feeds::Planner;

const SUBSCRIPTIONS_PER_WRITE: usize = 500;

impl Engine {
    /// Unsubscribes the feeds that are opted out, without waiting for them to fall due.
    pub(crate) async fn unsubscribe_opted_out(&self) -> Result<()> {
        self.each_subscription(|planner, stored| match planner.feed_of(stored)? {
            Some(mut feed) if planner.is_opted_out(&feed.url)? => planner.save(&mut feed),
            _ => Ok(()),
        })
        .await
    }

    async fn each_subscription(
        &self,
        change: fn(&Planner, &mut Stored) -> Result<()>,
    ) -> Result<()> {
        let mut next = Some(SubscriptionId::default());
        while let Some(after) = next {
            let written = self.change_feeds(move |planner| {
                let mut page = websub::page(planner.tx, after, SUBSCRIPTIONS_PER_WRITE)?;
                page.iter_mut().try_for_each(|stored| change(planner, stored))?;
                Ok(page.last().and_then(|last| last.id))
            });
            next = written.await?;
        }
        Ok(())
    }
}
