//! Who follows which feed. Nothing here fetches anything.

use std::time::{Duration, Instant};

use bytes::Bytes;
use itertools::Itertools;
use mannerly_formats::subscriptions::{self, ListedFeed, Rejected, SubscriptionList};
use mannerly_policy::Note;
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection};
use mannerly_store::readers::{self, Reader};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::Privacy;
use super::following::{self, Subscribed};
use crate::feeds::replan::{self, FEEDS_PER_WRITE};
use crate::feeds::{FeedContext, FeedRef, FeedTransaction, FeedView, lookup, schedule, view};
use crate::{Error, Result};

/// After this long a write takes no more of a list.
const IMPORT_PART: Duration = Duration::from_millis(50);
/// On SQLite each commit of an import rewrites much of two indexes, so it makes fewer.
const IMPORT_PART_ON_SQLITE: Duration = Duration::from_millis(250);

/// What became of a list of feeds.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Import {
    /// Feeds that the reader did not follow before.
    pub added: u64,
    pub already_followed: u64,
    pub rejected: Vec<Rejected>,
}

#[derive(Clone)]
pub struct Subscriptions {
    pub(crate) context: FeedContext,
}

impl Subscriptions {
    /// Also says whether the subscription is new.
    pub async fn add(&self, reader: &str, url: Url, privacy: Privacy) -> Result<(FeedView, bool)> {
        let name = reader.to_owned();
        let write = self.context.try_write_and_wake(move |tx| {
            let (reader, _) = lookup::reader_or_new(tx, &name)?;
            replan::note_config(tx)?;
            let mut subscribed = Subscribed::default();
            subscribed.add(tx, &reader, vec![url], &privacy.access_for(reader.id))?;
            subscribed.finish(tx, reader.id)?;
            Ok(subscribed)
        });
        let Subscribed { added, already_followed, .. } = write.await?;
        let feed = added.first().or(already_followed.first()).copied().unwrap_or_default();
        Ok((self.view(feed).await?, !added.is_empty()))
    }

    /// OPML, or a list of URLs.
    pub async fn import_file(&self, reader: &str, file: Bytes) -> Result<Import> {
        let depth = self.context.config.limits.xml_depth;
        let read = tokio::task::spawn_blocking(move || subscriptions::read(&file, depth));
        let list = read.await.expect("reading a list does not panic");
        let unreadable = |error: String| Error::Invalid(Note::new("unreadable_list", error));
        let list = list.map_err(|error| unreadable(error.to_string()))?;
        self.import(reader, list, Privacy::default()).await
    }

    /// A long list is stored in parts, so that other writers get their turns. Importing a list
    /// again adds only what is missing.
    pub async fn import(
        &self,
        reader: &str,
        list: SubscriptionList,
        privacy: Privacy,
    ) -> Result<Import> {
        let mut import = Import { rejected: list.rejected, ..Import::default() };
        let is_shared = self.context.store.location().is_shared();
        let time = if is_shared { IMPORT_PART } else { IMPORT_PART_ON_SQLITE };
        let mut rest = list.feeds.into_iter();
        while rest.len() > 0 {
            let (name, privacy, listed) = (reader.to_owned(), privacy.clone(), rest.len());
            let part = self.context.try_write_and_wake(move |tx| {
                Ok((import_part(tx, &name, &mut rest, &privacy, time)?, rest))
            });
            let (added, remaining) = part.await?;
            rest = remaining;
            import.added += added;
            import.already_followed += (listed - rest.len()) as u64 - added;
        }
        Ok(import)
    }

    /// The feeds as they are stored, credentials included.
    pub async fn export(&self, reader: &str, after: FeedId, limit: usize) -> Result<Vec<Feed>> {
        let name = reader.to_owned();
        let read = self.context.try_read(move |tx| {
            let selection = FeedSelection::FollowedBy(lookup::reader_id(tx, &name)?);
            Ok(feeds::page(tx, selection, after, limit)?)
        });
        read.await
    }

    /// The feed and its entries stay, and a private one for as long as `[retention]` says.
    pub async fn remove(&self, reader: &str, feed: FeedRef) -> Result<FeedView> {
        self.change_subscription(reader, feed, |tx, reader, feed| {
            Ok(following::unsubscribe(tx, reader.id, &[feed.id])?)
        })
        .await
    }

    pub async fn set_boost(&self, reader: &str, feed: FeedRef, boost: bool) -> Result<FeedView> {
        self.change_subscription(reader, feed, move |tx, reader, mut feed| {
            if boost {
                require_boosting_plan(tx, reader)?;
            }
            let is_followed = readers::set_boost(tx, reader.id, feed.id, boost)?;
            if is_followed {
                schedule::count_readers(tx, [&mut feed])?;
                schedule::save(tx, &mut feed)?;
            }
            Ok(is_followed)
        })
        .await
    }

    /// `change` saves the feed, and says whether there was such a subscription.
    async fn change_subscription(
        &self,
        reader: &str,
        feed: FeedRef,
        change: impl FnOnce(&FeedTransaction, &Reader, Feed) -> Result<bool> + Send + 'static,
    ) -> Result<FeedView> {
        let name = reader.to_owned();
        let write = self.context.try_write_and_wake(move |tx| {
            let reader = lookup::reader(tx, &name)?;
            let feed = lookup::feed_for(tx, &feed, reader.id)?;
            let id = feed.id;
            if !change(tx, &reader, feed)? {
                let message = format!("the reader {name:?} does not follow feed {id}");
                return Err(Error::NotFound(Note::new("not_subscribed", message)));
            }
            Ok(id)
        });
        self.view(write.await?).await
    }

    /// It takes several queries, for which no write should wait.
    async fn view(&self, feed: FeedId) -> Result<FeedView> {
        self.context.try_read(move |tx| view::named(tx, &feed.into())).await
    }
}

/// Takes as much of the list as one write has time for, and says how many feeds that added.
fn import_part(
    tx: &FeedTransaction,
    reader: &str,
    list: impl Iterator<Item = ListedFeed>,
    privacy: &Privacy,
    time: Duration,
) -> Result<u64> {
    let started = Instant::now();
    let (reader, _) = lookup::reader_or_new(tx, reader)?;
    replan::note_config(tx)?;
    let access = privacy.access_for(reader.id);
    let mut urls = list.map(|listed| listed.url).unique();
    let mut subscribed = Subscribed::default();
    loop {
        let some: Vec<_> = urls.by_ref().take(FEEDS_PER_WRITE).collect();
        let is_last = some.len() < FEEDS_PER_WRITE;
        subscribed.add(tx, &reader, some, &access)?;
        if is_last || started.elapsed() >= time {
            subscribed.finish(tx, reader.id)?;
            return Ok(subscribed.added.len() as u64);
        }
    }
}

fn require_boosting_plan(tx: &FeedTransaction, reader: &Reader) -> Result<()> {
    if tx.follower(&reader.plan, None, true).plan.boost {
        return Ok(());
    }
    let plans = tx.config.plans.iter();
    let able: Vec<_> = plans.filter(|(_, plan)| plan.boost).map(|(name, _)| name).collect();
    let message = format!(
        "the reader {:?} is on the {} plan, which may not boost a feed; the plans that may: {}",
        reader.name,
        reader.plan,
        if able.is_empty() { "none".to_owned() } else { able.join(", ") }
    );
    Err(Error::NotAllowed(Note::new("boost_not_allowed", message)))
}
