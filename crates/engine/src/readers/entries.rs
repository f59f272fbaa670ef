use mannerly_policy::Note;
use mannerly_store::entries::changes::LoggedChange;
use mannerly_store::entries::log::{self, LogScope};
use mannerly_store::entries::{self, Cursor, Entry, EntryId};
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
}

impl Entries {
    /// In the order in which they were stored, or in which they reached the reader.
    pub async fn list(
        &self,
        filter: EntryFilter,
        after: Cursor,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let read = self.store.read(move |tx| lift_store_error(list(tx, &filter, after, limit)));
        read.await?
    }

    /// The reader's posts that are new, edited or withdrawn, in the order in which that happened.
    pub async fn changes(
        &self,
        reader: &str,
        after: Cursor,
        limit: usize,
    ) -> Result<Vec<LoggedChange>> {
        let name = reader.to_owned();
        self.store.read(move |tx| lift_store_error(changes(tx, &name, after, limit))).await?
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
}

fn list(tx: &Tx, filter: &EntryFilter, after: Cursor, limit: usize) -> Result<Vec<Entry>> {
    let scope = scope(tx, filter)?;
    match log::gap(tx, scope, after)? {
        Some(gap) => Err(Error::gap(gap, "entries", "start again without a cursor")),
        None => Ok(log::page(tx, scope, after, limit)?),
    }
}

fn changes(tx: &Tx, reader: &str, after: Cursor, limit: usize) -> Result<Vec<LoggedChange>> {
    let reader = lookup::reader_id(tx, reader)?;
    match log::gap(tx, LogScope::Reader(reader), after)? {
        Some(gap) => Err(Error::gap(gap, "changes", "start again without a cursor")),
        None => Ok(log::changes(tx, reader, after, limit)?),
    }
}

fn scope(tx: &Tx, filter: &EntryFilter) -> Result<LogScope> {
    let reader = filter.reader.as_deref().map(|name| lookup::reader_id(tx, name)).transpose()?;
    Ok(match (&filter.feed, reader) {
        (None, None) => LogScope::All,
        (None, Some(reader)) => LogScope::Reader(reader),
        (Some(feed), None) => LogScope::Feed(lookup::named_feed(tx, feed)?.id),
        (Some(feed), Some(reader)) => {
            LogScope::Subscription(reader, lookup::feed_for(tx, feed, reader)?.id)
        }
    })
}
