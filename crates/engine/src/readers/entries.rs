//! The entries that reach readers: as a log, as a timeline, and with their changes.

use mannerly_formats::subscriptions::Folder;
use mannerly_policy::Note;
use mannerly_store::entries::changes::LoggedChange;
use mannerly_store::entries::timeline::{self, TimelineCursor};
use mannerly_store::entries::{self, Cursor, Entry, EntryId, EntryScope, log};
use mannerly_store::{Store, Tx};

use crate::error::lift_store_error;
use crate::feeds::{FeedRef, lookup};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Entries {
    pub(crate) store: Store,
}

/// Which entries to list.
#[derive(Clone, Default)]
pub struct EntryFilter {
    pub feed: Option<FeedRef>,
    /// Only those that have reached this reader.
    pub reader: Option<String>,
    /// One of the reader's, with those beneath it.
    pub folder: Option<Folder>,
}

impl Entries {
    /// In the order in which they were stored, or in which they reached the reader.
    pub async fn list(
        &self,
        filter: EntryFilter,
        after: Cursor,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        self.read(move |tx| {
            let scope = scope(tx, filter)?;
            require_no_gap(tx, &scope, after, "entries")?;
            Ok(log::page(tx, &scope, after, limit)?)
        })
        .await
    }

    /// By their post's time, newest first.
    pub async fn timeline(
        &self,
        filter: EntryFilter,
        after: TimelineCursor,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        self.read(move |tx| Ok(timeline::page(tx, &scope(tx, filter)?, after, limit)?)).await
    }

    /// The reader's posts that are new, edited or withdrawn, in the order in which that happened.
    pub async fn changes(
        &self,
        reader: &str,
        after: Cursor,
        limit: usize,
    ) -> Result<Vec<LoggedChange>> {
        let name = reader.to_owned();
        self.read(move |tx| {
            let reader = lookup::reader_id(tx, &name)?;
            require_no_gap(tx, &EntryScope::Reader(reader), after, "changes")?;
            Ok(log::changes(tx, reader, after, limit)?)
        })
        .await
    }

    pub async fn get(&self, id: EntryId) -> Result<Entry> {
        if let Some(entry) = self.store.read(move |tx| entries::get(tx, id)).await? {
            return Ok(entry);
        }
        let message = if self.store.read(move |tx| entries::has_expired(tx, id)).await? {
            format!("retention has removed entry {id}")
        } else {
            format!("there is no entry {id}")
        };
        Err(Error::NotFound(Note::new("no_such_entry", message)))
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.read(move |tx| lift_store_error(read(tx))).await?
    }
}

fn require_no_gap(tx: &Tx, scope: &EntryScope, after: Cursor, items: &str) -> Result<()> {
    match log::gap(tx, scope, after)? {
        Some(gap) => Err(Error::gap(gap, items, "start again without a cursor")),
        None => Ok(()),
    }
}

fn scope(tx: &Tx, EntryFilter { feed, reader, folder }: EntryFilter) -> Result<EntryScope> {
    let reader = reader.map(|name| lookup::reader_id(tx, &name)).transpose()?;
    Ok(match (feed, reader, folder) {
        (None, None, None) => EntryScope::All,
        (None, Some(reader), None) => EntryScope::Reader(reader),
        (None, Some(reader), Some(folder)) => EntryScope::Folder(reader, folder.to_string()),
        (Some(feed), None, None) => EntryScope::Feed(lookup::named_feed(tx, &feed)?.id),
        (Some(feed), Some(reader), None) => {
            EntryScope::Subscription(reader, lookup::feed_for(tx, &feed, reader)?.id)
        }
        (_, _, Some(_)) => {
            let message = "a folder is a reader's: name the reader with it, and no feed";
            return Err(Error::Invalid(Note::new("folder_without_reader", message)));
        }
    })
}
