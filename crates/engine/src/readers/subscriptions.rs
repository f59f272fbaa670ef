//! Who follows which feed. Nothing here fetches anything.

use std::time::{Duration, Instant};

use bytes::Bytes;
use mannerly_formats::subscriptions::{self, List, Listed, Rejected};
use mannerly_policy::Note;
use mannerly_store::entries::{self, LogPosition};
use mannerly_store::feeds::{self, Feed, FeedId, sites};
use mannerly_store::readers::{self, Reader, ReaderId};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::{FeedRef, FeedView, Planner, Privacy, mirror};
use crate::{Engine, Error, Result};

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

impl Engine {
    /// Also says whether the subscription is new.
    pub async fn subscribe(
        &self,
        reader: &str,
        url: Url,
        privacy: Privacy,
    ) -> Result<(FeedView, bool)> {
        let name = reader.to_owned();
        self.try_change_feeds(move |planner| {
            let (reader, _) = planner.reader_or_new(&name)?;
            planner.note_settings()?;
            let (id, new) = planner.subscribe(&reader, url, &privacy)?;
            Ok((planner.view_with_checks(planner.feed(&id.into())?)?, new))
        })
        .await
    }

    /// OPML, or a list of URLs.
    pub async fn import_file(&self, reader: &str, file: Bytes) -> Result<Import> {
        let depth = self.config().limits.xml_depth;
        let read = tokio::task::spawn_blocking(move || subscriptions::read(&file, depth));
        let list = read.await.expect("reading a list does not panic");
        let unreadable = |error: String| Error::Invalid(Note::new("unreadable_list", error));
        let list = list.map_err(|error| unreadable(error.to_string()))?;
        self.import(reader, list, Privacy::default()).await
    }

    /// A long list is stored in parts, so that other writers get their turns. Importing a list
    /// again adds only what is missing.
    pub async fn import(&self, reader: &str, list: List, privacy: Privacy) -> Result<Import> {
        let mut import = Import { rejected: list.rejected, ..Import::default() };
        let mut rest = list.feeds.into_iter();
        while rest.len() > 0 {
            let (name, privacy, listed) = (reader.to_owned(), privacy.clone(), rest.len());
            let part = self.try_change_feeds(move |planner| {
                Ok((planner.import_part(&name, &mut rest, &privacy)?, rest))
            });
            let added;
            (added, rest) = part.await?;
            import.added += added;
            import.already_followed += (listed - rest.len()) as u64 - added;
            if rest.len() > 0 {
                tokio::time::sleep(IMPORT_BREAK).await;
            }
        }
        Ok(import)
    }

    /// The feed and its entries stay, and a private one for as long as `[retention]` says.
    pub async fn unsubscribe(&self, reader: &str, feed: FeedRef) -> Result<FeedView> {
        self.change_subscription(reader, feed, |planner, reader, feed| {
            Ok(planner.unsubscribe(reader.id, feed)?)
        })
        .await
    }

    pub async fn set_boost(&self, reader: &str, feed: FeedRef, boost: bool) -> Result<FeedView> {
        self.change_subscription(reader, feed, move |planner, reader, feed| {
            if boost {
                planner.require_boosting_plan(reader)?;
            }
            let is_followed = readers::set_boost(planner.tx, reader.id, feed, boost)?;
            if is_followed {
                let mut feed = planner.feed(&feed.into())?;
                planner.count_readers(&mut feed)?;
                planner.save(&mut feed)?;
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
        change: impl FnOnce(&Planner, &Reader, FeedId) -> Result<bool> + Send + 'static,
    ) -> Result<FeedView> {
        let name = reader.to_owned();
        self.try_change_feeds(move |planner| {
            let reader = planner.reader(&name)?;
            let id = planner.feed_for(&feed, reader.id)?.id;
            if !change(planner, &reader, id)? {
                let message = format!("the reader {name:?} does not follow feed {id}");
                return Err(Error::NotFound(Note::new("not_subscribed", message)));
            }
            Ok(planner.view_with_checks(planner.feed(&id.into())?)?)
        })
        .await
    }
}

impl Planner<'_> {
    /// Takes as much of the list as one write has time for, and says how many feeds that added.
    fn import_part(
        &self,
        reader: &str,
        list: impl Iterator<Item = Listed>,
        privacy: &Privacy,
    ) -> Result<u64> {
        let (reader, _) = self.reader_or_new(reader)?;
        self.note_settings()?;
        let (started, mut added) = (Instant::now(), 0);
        for listed in list {
            added += u64::from(self.subscribe(&reader, listed.url, privacy)?.1);
            if started.elapsed() >= IMPORT_PART {
                break;
            }
        }
        Ok(added)
    }

    /// A URL that a feed has moved away from becomes a feed of its own. If it still redirects, its
    /// first check merges the two.
    fn subscribe(
        &self,
        reader: &Reader,
        url: Url,
        privacy: &Privacy,
    ) -> mannerly_store::Result<(FeedId, bool)> {
        let follower = self.follower(&reader.plan, reader.last_seen, false);
        let join = |feed: &mut Feed| feed.facts.audience.add(follower, 1, self.rules(), self.now);
        let access = privacy.access_for(reader.id);
        let occupants = feeds::occupants(self.tx, &url)?;
        let present = || occupants.iter().filter(|occupant| occupant.left_at.is_none());

        // An export has the bare URL of a private feed, and to import it again must add nothing.
        for occupant in present().filter(|occupant| occupant.access == access || access.is_open()) {
            if readers::follows(self.tx, reader.id, occupant.feed)? {
                return Ok((occupant.feed, false));
            }
        }
        if let Some(occupant) = present().find(|occupant| occupant.access == access)
            && let Some(mut feed) = feeds::row(self.tx, occupant.feed)?
        {
            let since =
                if feed.facts.fetched { entries::reserve(self.tx, 1)? } else { LogPosition(0) };
            readers::subscribe(self.tx, reader.id, feed.id, since)?;
            join(&mut feed);
            self.save(&mut feed)?;
            return Ok((feed.id, true));
        }

        let (site, predecessors) = (self.site_of(&url), self.predecessors_at(&occupants, &access)?);
        let mut feed = Feed::new(url, access, site, mirror::new_secret(), self.now);
        self.inherit(&mut feed, predecessors, LogPosition(0))?;
        join(&mut feed);
        self.review(&mut feed)?;
        feeds::insert(self.tx, &mut feed)?;
        if let Some(due) = feed.due {
            sites::wake(self.tx, &feed.site, due)?;
        }
        readers::subscribe(self.tx, reader.id, feed.id, LogPosition(0))?;
        Ok((feed.id, true))
    }

    /// False if the reader does not follow the feed.
    pub(super) fn unsubscribe(
        &self,
        reader: ReaderId,
        feed: FeedId,
    ) -> mannerly_store::Result<bool> {
        let left = readers::unsubscribe(self.tx, reader, feed)?;
        for &id in &left {
            let Some(mut feed) = feeds::row(self.tx, id)? else { continue };
            feed.abandoned_by = Some(reader);
            self.count_readers(&mut feed)?;
            self.save(&mut feed)?;
        }
        Ok(!left.is_empty())
    }

    fn require_boosting_plan(&self, reader: &Reader) -> Result<()> {
        if self.follower(&reader.plan, None, true).plan.boost {
            return Ok(());
        }
        let plans = self.engine.config().plans.iter();
        let able: Vec<_> = plans.filter(|(_, plan)| plan.boost).map(|(name, _)| name).collect();
        let message = format!(
            "the reader {:?} is on the {} plan, which may not boost a feed; the plans that may: {}",
            reader.name,
            reader.plan,
            if able.is_empty() { "none".to_owned() } else { able.join(", ") }
        );
        Err(Error::NotAllowed(Note::new("boost_not_allowed", message)))
    }
}
