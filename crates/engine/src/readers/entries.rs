use mannerly_policy::Note;
use mannerly_store::Tx;
use mannerly_store::entries::log::{self, LogScope};
use mannerly_store::entries::{self, Cursor, Entry, EntryId};

use crate::feeds::{FeedContext, FeedRef, lookup};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Entries {
    pub(crate) context: FeedContext,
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
        self.context
            .try_read(move |tx| {
                let scope = scope(tx, &filter)?;
                match log::gap(tx, scope, after)? {
                    Some(gap) => Err(Error::gap(gap, "entries", "start again without a cursor")),
                    None => Ok(log::page(tx, scope, after, limit)?),
                }
            })
            .await
    }

    pub async fn get(&self, id: EntryId) -> Result<Entry> {
        self.context
            .try_read(move |tx| {
                if let Some(entry) = entries::get(tx, id)? {
                    return Ok(entry);
                }
                let message = if entries::has_expired(tx, id)? {
                    format!("retention has removed entry {id}")
                } else {
                    format!("there is no entry {id}")
                };
                Err(Error::NotFound(Note::new("no_such_entry", message)))
            })
            .await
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
