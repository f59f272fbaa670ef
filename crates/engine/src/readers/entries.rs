//! Reading entries.

use mannerly_policy::Note;
use mannerly_store::entries::log::{self, Scope};
use mannerly_store::entries::{self, Cursor, Entry, EntryId};

use super::{FeedRef, Planner};
use crate::{Engine, Error, Result};

/// Which entries to list.
#[derive(Clone, Default)]
pub struct EntryFilter {
    pub feed: Option<FeedRef>,
    /// Only those that have reached this reader.
    pub reader: Option<String>,
}

impl Engine {
    /// In the order in which they were stored, or in which they reached the reader.
    pub async fn entries(
        &self,
        filter: EntryFilter,
        after: Cursor,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        self.try_read_feeds(move |planner| {
            let scope = planner.scope(&filter)?;
            match log::gap(planner.tx, scope, after)? {
                Some(gap) => Err(Error::gap(gap, "entries", "start again without a cursor")),
                None => Ok(log::page(planner.tx, scope, after, limit)?),
            }
        })
        .await
    }

    pub async fn entry(&self, id: EntryId) -> Result<Entry> {
        self.try_read_feeds(move |planner| {
            if let Some(entry) = entries::get(planner.tx, id)? {
                return Ok(entry);
            }
            let message = if entries::has_expired(planner.tx, id)? {
                format!("retention has removed entry {id}")
            } else {
                format!("there is no entry {id}")
            };
            Err(Error::NotFound(Note::new("no_such_entry", message)))
        })
        .await
    }
}

impl Planner<'_> {
    fn scope(&self, filter: &EntryFilter) -> Result<Scope> {
        let reader = filter.reader.as_deref().map(|name| self.reader_id(name)).transpose()?;
        Ok(match (&filter.feed, reader) {
            (None, None) => Scope::All,
            (None, Some(reader)) => Scope::Reader(reader),
            (Some(feed), None) => Scope::Feed(self.named_feed(feed, None)?.id),
            (Some(feed), Some(reader)) => {
                Scope::Subscription(reader, self.feed_for(feed, reader)?.id)
            }
        })
    }
}
