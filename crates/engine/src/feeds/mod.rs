//! Polling feeds.
//!
//! The [`Scheduler`] picks a site and works through its due feeds. Each gets a [`check`], which is
//! the place to start reading. [`Feeds`] shows and edits what is stored.

mod analytics;
pub(crate) mod check;
mod config;
mod edit;
pub(crate) mod erasure;
pub(crate) mod hub;
mod intake;
pub(crate) mod lookup;
mod mirror;
pub(crate) mod mirror_url;
mod momentum;
mod moves;
mod overview;
pub(crate) mod predecessors;
pub(crate) mod replan;
mod retention;
pub(crate) mod schedule;
mod scheduler;
mod search;
mod tally;
#[cfg(test)]
mod tests;
mod transaction;
pub(crate) mod view;

use mannerly_policy::Time;
use mannerly_store::feeds::{self, FeedId, FeedSelection};
use url::Url;

pub use analytics::Analytics;
pub use config::{FeedsConfig, Retention};
pub use edit::FeedChange;
pub use erasure::Erased;
pub(crate) use intake::{FeedParser, Intake, ParseFailure, Unparsed, explain_crash};
pub use lookup::{DEFAULT_READER, FeedRef};
pub use mannerly_store::feeds::search::FeedCondition;
pub use mannerly_store::subscriptions::Subscriber;
pub use mirror::Mirror;
pub use overview::Overview;
pub use scheduler::{PollProgress, Polled, ReaderRefresh, Scheduler, Which};
pub use search::{FeedSearch, FoundFeeds};
pub use tally::Tally;
pub(crate) use transaction::{FeedContext, FeedTransaction};
pub use view::FeedView;

use crate::Result;

/// The stored feeds. Nothing here fetches anything.
#[derive(Clone)]
pub struct Feeds {
    pub(crate) context: FeedContext,
}

/// Which feeds to list.
#[derive(Debug, Clone, Default)]
pub enum FeedFilter {
    /// Those with a subscriber.
    #[default]
    Followed,
    All,
}

impl Feeds {
    pub async fn get(&self, feed: FeedRef) -> Result<FeedView> {
        self.context.try_read(move |tx| view::named(tx, &feed)).await
    }

    /// In the order of their ids.
    pub async fn list(
        &self,
        filter: FeedFilter,
        after: FeedId,
        limit: usize,
    ) -> Result<Vec<FeedView>> {
        let selection = match filter {
            FeedFilter::Followed => FeedSelection::Followed,
            FeedFilter::All => FeedSelection::All,
        };
        let read =
            self.context.read(move |tx| view::list(tx, feeds::page(tx, selection, after, limit)?));
        Ok(read.await?)
    }

    /// Among the feeds that have a subscriber.
    pub async fn search(&self, search: FeedSearch, limit: usize) -> Result<FoundFeeds> {
        Ok(self.context.read(move |tx| search::find(tx, &search, limit)).await?)
    }

    pub async fn analytics(&self, feed: FeedRef) -> Result<Analytics> {
        self.context.try_read(move |tx| Ok(analytics::read(tx, lookup::feed(tx, &feed)?)?)).await
    }

    /// The end of a pause of the feed's site or host.
    pub async fn paused_until(&self, feed: FeedRef) -> Result<Option<Time>> {
        self.context
            .try_read(move |tx| Ok(analytics::paused_until(tx, &lookup::feed(tx, &feed)?)))
            .await
    }

    pub async fn overview(&self, most_failing: usize) -> Result<Overview> {
        Ok(self.context.read(move |tx| overview::read(tx, most_failing)).await?)
    }

    /// `token` is the last segment of a feed's `mirror_url`.
    pub async fn mirror(
        &self,
        token: String,
        client_has: impl FnOnce(&str) -> bool + Send + 'static,
    ) -> Result<Mirror> {
        self.context.try_read(move |tx| mirror::read(tx, &token, client_has)).await
    }

    /// Tells every process where the service's public routes are, for each feed's `mirror_url`.
    pub(crate) async fn set_base_url(&self, base: Url) -> Result<()> {
        Ok(self.context.write(move |tx| mirror_url::set_base(tx, &base)).await?)
    }

    pub async fn edit(&self, feed: FeedRef, change: FeedChange) -> Result<FeedView> {
        let write = self.context.try_write_and_wake(move |tx| edit::apply(tx, &feed, change));
        let feed = write.await?;
        self.context.try_read(move |tx| edit::show(tx, &feed)).await
    }

    /// Erases a feed for all readers, with its entries and credentials. If it is named by an id or
    /// a URL that it has left for one that others follow, only what came from there is erased.
    pub async fn erase(&self, feed: FeedRef) -> Result<Erased> {
        let erased = self.context.try_write_and_wake(move |tx| erasure::erase(tx, &feed)).await;
        // Whoever repeats an erasure that was cut short finds no such feed, and still completes it.
        erasure::finish(&self.context).await?;
        erased
    }

    /// Removes the private feeds, entries, checks and events that `[retention]` no longer keeps.
    /// It also completes any erasure that was cut short.
    pub(crate) async fn apply_retention(&self) -> Result<()> {
        Ok(retention::apply(&self.context).await?)
    }
}
