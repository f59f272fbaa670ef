//! Who follows which feed. Nothing here fetches anything.

use bytes::Bytes;
use mannerly_formats::subscriptions::{ExportedFeed, Folder, SubscriptionList, read, write_opml};
use mannerly_policy::Note;
use mannerly_policy::schedule::Plans;
use mannerly_store::entries::late;
use mannerly_store::feeds::{self, FeedId, FeedSelection};
use mannerly_store::readers::{self, ReaderId};
use mannerly_store::subscriptions::{self, FolderSize, Subscriber};
use url::Url;

use super::following::{self, Following};
use super::{Import, Privacy, SubscriptionChange, import};
use crate::feeds::{FeedContext, FeedRef, FeedTransaction, FeedView, lookup, replan, view};
use crate::{Error, Result};

const EXPORTED_PER_READ: usize = 1000;

#[derive(Clone)]
pub struct Subscriptions {
    pub(crate) context: FeedContext,
}

impl Subscriptions {
    /// Also says whether the subscription is new.
    pub async fn add(&self, reader: &str, url: Url, privacy: Privacy) -> Result<(FeedView, bool)> {
        self.add_with(reader, url, privacy, SubscriptionChange::default()).await
    }

    /// As [`Self::add`]. The choices also apply to a feed that the reader already follows.
    pub async fn add_with(
        &self,
        reader: &str,
        url: Url,
        privacy: Privacy,
        choices: SubscriptionChange,
    ) -> Result<(FeedView, bool)> {
        let (name, choices) = (reader.to_owned(), choices.checked()?);
        let write = self.context.try_write_and_wake(move |tx| {
            let plan = readers::named(tx, &name)?.map(|reader| reader.plan);
            choices.require_allowed(tx, &name, plan.as_deref().unwrap_or(Plans::DEFAULT))?;
            let (reader, _) = lookup::reader_or_new(tx, &name)?;
            replan::note_config(tx)?;
            let mut following = Following::default();
            let followed = following.add(tx, &reader, &[url], &privacy.access_for(reader.id))?[0];
            choices.apply(tx, reader.id, followed.feed)?;
            following.finish(tx, reader.id)?;
            Ok((reader.id, followed))
        });
        let (reader, followed) = write.await?;
        Ok((self.view(reader, followed.feed).await?, followed.is_new))
    }

    /// Subscribes to a feed that is stored.
    pub async fn follow(&self, reader: &str, feed: FeedRef) -> Result<FeedView> {
        let name = reader.to_owned();
        let write = self.context.try_write_and_wake(move |tx| {
            let feed = lookup::feed(tx, &feed)?;
            if !feed.may_be_followed_by(readers::named(tx, &name)?.map(|reader| reader.id)) {
                let message = format!(
                    "feed {} is private to another reader; add its URL with your own credentials",
                    feed.id
                );
                return Err(Error::NotAllowed(Note::new("private_feed", message)));
            }
            let (reader, _) = lookup::reader_or_new(tx, &name)?;
            replan::note_config(tx)?;
            let mut following = Following::default();
            let followed = following.add(tx, &reader, &[feed.url], &feed.access)?[0];
            following.finish(tx, reader.id)?;
            Ok((reader.id, followed.feed))
        });
        let (reader, feed) = write.await?;
        self.view(reader, feed).await
    }

    /// OPML, or a list of URLs.
    pub async fn import_file(&self, reader: &str, file: Bytes) -> Result<Import> {
        let depth = self.context.config.limits.xml_depth;
        let read = tokio::task::spawn_blocking(move || read(&file, depth));
        let list = read.await.expect("reading a list does not panic");
        let unreadable = |error: String| Error::Invalid(Note::new("unreadable_list", error));
        let list = list.map_err(|error| unreadable(error.to_string()))?;
        self.import(reader, list, Privacy::default()).await
    }

    /// Importing a list again adds only what is missing.
    pub async fn import(
        &self,
        reader: &str,
        list: SubscriptionList,
        privacy: Privacy,
    ) -> Result<Import> {
        import::run(&self.context, reader, list, privacy).await
    }

    /// It holds the logins of the reader's feeds.
    pub async fn export_opml(&self, reader: &str) -> Result<Vec<u8>> {
        let (title, feeds) = (format!("Feeds of {reader}"), self.export(reader).await?);
        let write = tokio::task::spawn_blocking(move || {
            let mut file = Vec::new();
            write_opml(&mut file, &title, &feeds).expect("writing to memory does not fail");
            file
        });
        Ok(write.await.expect("writing a list does not panic"))
    }

    /// Read by feed and not by folder, so that a feed which changes folders meanwhile is not lost.
    pub(crate) async fn export(&self, reader: &str) -> Result<Vec<ExportedFeed>> {
        let (mut exported, mut after) = (Vec::new(), FeedId::default());
        loop {
            let name = reader.to_owned();
            let page = self.context.try_read(move |tx| export_page(tx, &name, after)).await?;
            let Some(&(last, _)) = page.last() else { return Ok(exported) };
            after = last;
            exported.extend(page.into_iter().map(|(_, feed)| feed));
        }
    }

    /// The feed, with the reader's subscription to it.
    pub async fn get(&self, reader: &str, feed: FeedRef) -> Result<FeedView> {
        let name = reader.to_owned();
        let read = self.context.try_read(move |tx| {
            let reader = lookup::reader_id(tx, &name)?;
            let feed = view::for_reader(tx, &feed, reader)?;
            if feed.subscription.is_none() {
                return Err(not_subscribed(&name, feed.id));
            }
            Ok(feed)
        });
        read.await
    }

    /// The reader's feeds, or those in a folder and beneath it, in the order of their ids.
    pub async fn list(
        &self,
        reader: &str,
        folder: Option<Folder>,
        after: FeedId,
        limit: usize,
    ) -> Result<Vec<FeedView>> {
        let name = reader.to_owned();
        let read = self.context.try_read(move |tx| {
            let reader = lookup::reader_id(tx, &name)?;
            Ok(view::list_for_reader(tx, reader, folder.as_ref(), after, limit)?)
        });
        read.await
    }

    /// Those that hold a feed themselves, in the order of their paths.
    pub async fn folders(
        &self,
        reader: &str,
        after: String,
        limit: usize,
    ) -> Result<Vec<FolderSize>> {
        let name = reader.to_owned();
        let read = self.context.try_read(move |tx| {
            Ok(subscriptions::folders(tx, lookup::reader_id(tx, &name)?, &after, limit)?)
        });
        read.await
    }

    /// Of the feed that is named, or of the one that it became.
    pub async fn subscribers(
        &self,
        feed: FeedRef,
        after: ReaderId,
        limit: usize,
    ) -> Result<Vec<Subscriber>> {
        let read = self.context.try_read(move |tx| {
            Ok(subscriptions::subscribers(tx, lookup::feed(tx, &feed)?.id, after, limit)?)
        });
        read.await
    }

    pub async fn change(
        &self,
        reader: &str,
        feed: FeedRef,
        change: SubscriptionChange,
    ) -> Result<FeedView> {
        let (name, change) = (reader.to_owned(), change.checked()?);
        let write = self.context.try_write_and_wake(move |tx| {
            let reader = lookup::reader(tx, &name)?;
            let feed = lookup::feed_for(tx, &feed, reader.id)?.id;
            change.require_allowed(tx, &name, &reader.plan)?;
            if !change.apply(tx, reader.id, feed)? {
                return Err(not_subscribed(&name, feed));
            }
            Ok((reader.id, feed))
        });
        let (reader, feed) = write.await?;
        self.view(reader, feed).await
    }

    pub async fn set_boost(&self, reader: &str, feed: FeedRef, boost: bool) -> Result<FeedView> {
        let change = SubscriptionChange { boost: Some(boost), ..SubscriptionChange::default() };
        self.change(reader, feed, change).await
    }

    /// The feed and its entries stay, and a private one for as long as `[retention]` says.
    pub async fn remove(&self, reader: &str, feed: FeedRef) -> Result<FeedView> {
        let name = reader.to_owned();
        let write = self.context.try_write_and_wake(move |tx| {
            let reader = lookup::reader(tx, &name)?.id;
            let feed = lookup::feed_for(tx, &feed, reader)?.id;
            let ended = following::unsubscribe(tx, reader, &[feed])?;
            if ended.is_empty() {
                return Err(not_subscribed(&name, feed));
            }
            late::deliver(tx, reader, &ended)?;
            Ok((reader, feed))
        });
        let (reader, feed) = write.await?;
        self.view(reader, feed).await
    }

    /// It takes several queries, for which no write should wait.
    async fn view(&self, reader: ReaderId, feed: FeedId) -> Result<FeedView> {
        self.context.try_read(move |tx| view::for_reader(tx, &feed.into(), reader)).await
    }
}

fn export_page(
    tx: &FeedTransaction,
    reader: &str,
    after: FeedId,
) -> Result<Vec<(FeedId, ExportedFeed)>> {
    let reader = lookup::reader_id(tx, reader)?;
    let feeds = feeds::page(tx, FeedSelection::FollowedBy(reader), after, EXPORTED_PER_READ)?;
    let mut subscriptions = subscriptions::of_reader(tx, reader, feeds.iter().map(|feed| feed.id))?;
    let mut page = Vec::new();
    for feed in feeds {
        let subscription = subscriptions.remove(&feed.id).unwrap_or_default();
        let exported = ExportedFeed {
            url: feed.url,
            site_url: feed.last_document.site_url,
            feed_title: feed.last_document.title,
            title: subscription.title,
            folders: subscription.folders,
            full_text: subscription.full_text,
            private: feed.access.owner.is_some(),
        };
        page.push((feed.id, exported));
    }
    Ok(page)
}

fn not_subscribed(reader: &str, feed: FeedId) -> Error {
    let message = format!("the reader {reader:?} does not follow feed {feed}");
    Error::NotFound(Note::new("not_subscribed", message))
}
