//! Who follows which feed. Nothing here fetches anything.

use std::time::{Duration, Instant};

use bytes::Bytes;
use mannerly_formats::subscriptions::{self, ListedFeed, Rejected, SubscriptionList};
use mannerly_policy::Note;
use mannerly_store::entries::{self, LogPosition};
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection, sites};
use mannerly_store::readers::{self, Reader, ReaderId};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::Privacy;
use crate::feeds::{
    FeedContext, FeedRef, FeedTransaction, FeedView, lookup, mirror_url, predecessors, replan,
    schedule, view,
};
use crate::{Error, Result};

/// Each commit of an import rewrites much of two indexes, so it makes few, and leaves a break
/// after each in which another process can get the database.
const IMPORT_PART: Duration = Duration::from_millis(500);
const IMPORT_BREAK: Duration = Duration::from_millis(5);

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
        self.context
            .try_write_and_wake(move |tx| {
                let (reader, _) = lookup::reader_or_new(tx, &name)?;
                replan::note_config(tx)?;
                let (id, new) = subscribe(tx, &reader, url, &privacy)?;
                Ok((view::named(tx, &id.into())?, new))
            })
            .await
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
        let mut rest = list.feeds.into_iter();
        while rest.len() > 0 {
            let (name, privacy, listed) = (reader.to_owned(), privacy.clone(), rest.len());
            let part = self.context.try_write_and_wake(move |tx| {
                Ok((import_part(tx, &name, &mut rest, &privacy)?, rest))
            });
            let (added, remaining) = part.await?;
            rest = remaining;
            import.added += added;
            import.already_followed += (listed - rest.len()) as u64 - added;
            if rest.len() > 0 {
                tokio::time::sleep(IMPORT_BREAK).await;
            }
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
            Ok(unsubscribe(tx, reader.id, feed)?)
        })
        .await
    }

    pub async fn set_boost(&self, reader: &str, feed: FeedRef, boost: bool) -> Result<FeedView> {
        self.change_subscription(reader, feed, move |tx, reader, feed| {
            if boost {
                require_boosting_plan(tx, reader)?;
            }
            let is_followed = readers::set_boost(tx, reader.id, feed, boost)?;
            if is_followed {
                let mut feed = lookup::feed(tx, &feed.into())?;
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
        change: impl FnOnce(&FeedTransaction, &Reader, FeedId) -> Result<bool> + Send + 'static,
    ) -> Result<FeedView> {
        let name = reader.to_owned();
        self.context
            .try_write_and_wake(move |tx| {
                let reader = lookup::reader(tx, &name)?;
                let id = lookup::feed_for(tx, &feed, reader.id)?.id;
                if !change(tx, &reader, id)? {
                    let message = format!("the reader {name:?} does not follow feed {id}");
                    return Err(Error::NotFound(Note::new("not_subscribed", message)));
                }
                view::named(tx, &id.into())
            })
            .await
    }
}

/// Takes as much of the list as one write has time for, and says how many feeds that added.
fn import_part(
    tx: &FeedTransaction,
    reader: &str,
    list: impl Iterator<Item = ListedFeed>,
    privacy: &Privacy,
) -> Result<u64> {
    let (reader, _) = lookup::reader_or_new(tx, reader)?;
    replan::note_config(tx)?;
    let (started, mut added) = (Instant::now(), 0);
    for listed in list {
        let (_, is_new) = subscribe(tx, &reader, listed.url, privacy)?;
        added += u64::from(is_new);
        if started.elapsed() >= IMPORT_PART {
            break;
        }
    }
    Ok(added)
}

/// A URL that a feed has moved away from becomes a feed of its own. If it still redirects, its
/// first check merges the two.
fn subscribe(
    tx: &FeedTransaction,
    reader: &Reader,
    url: Url,
    privacy: &Privacy,
) -> mannerly_store::Result<(FeedId, bool)> {
    let follower = tx.follower(&reader.plan, reader.last_seen, false);
    let join = |feed: &mut Feed| feed.facts.audience.add(follower, 1, tx.rules(), tx.now);
    let access = privacy.access_for(reader.id);
    let at_url = feeds::ever_at_url(tx, &url)?;
    let present = || at_url.iter().filter(|one| one.left_at.is_none());

    // An export has the bare URL of a private feed, and to import it again must add nothing.
    for one in present().filter(|one| one.access == access || access.is_open()) {
        if readers::follows(tx, reader.id, one.feed)? {
            return Ok((one.feed, false));
        }
    }
    if let Some(one) = present().find(|one| one.access == access)
        && let Some(mut feed) = feeds::get_even_if_merged(tx, one.feed)?
    {
        let since = if feed.may_have_entries() { entries::reserve(tx, 1)? } else { LogPosition(0) };
        readers::subscribe(tx, reader.id, feed.id, since)?;
        join(&mut feed);
        schedule::save(tx, &mut feed)?;
        return Ok((feed.id, true));
    }

    let site = tx.site_of(&url);
    let predecessors = predecessors::predecessors_at(tx, &at_url, &access)?;
    let mut feed = Feed::new(url, access, site, mirror_url::new_secret(), tx.now);
    predecessors::add_predecessors(tx, &mut feed, predecessors, LogPosition(0))?;
    join(&mut feed);
    schedule::update(tx, &mut feed)?;
    feeds::insert(tx, &mut feed)?;
    if let Some(due) = feed.due {
        sites::mark_due(tx, [(&feed.site, due)])?;
    }
    readers::subscribe(tx, reader.id, feed.id, LogPosition(0))?;
    Ok((feed.id, true))
}

/// False if the reader does not follow the feed.
pub(super) fn unsubscribe(
    tx: &FeedTransaction,
    reader: ReaderId,
    feed: FeedId,
) -> mannerly_store::Result<bool> {
    let left = readers::unsubscribe(tx, reader, feed)?;
    for &id in &left {
        let Some(mut feed) = feeds::get_even_if_merged(tx, id)? else { continue };
        feed.abandoned_by = Some(reader);
        schedule::count_readers(tx, [&mut feed])?;
        schedule::save(tx, &mut feed)?;
    }
    Ok(!left.is_empty())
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
