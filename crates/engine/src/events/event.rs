use std::collections::{HashMap, HashSet};

use mannerly_policy::Time;
use mannerly_store::entries::{self, Entry, EntryId};
use mannerly_store::events::{self, StoredEvent};
use mannerly_store::{Result, Tx};
use serde::Serialize;
use utoipa::ToSchema;

use super::{EventKind, EventPosition};

/// Something that happened, as the event stream and webhooks carry it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Event {
    #[serde(skip)]
    pub position: EventPosition,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub timestamp: Time,
    /// True for an entry of a feed's first fetch, which may be an old post.
    pub backfill: bool,
    /// For `entry.updated`, the entry's fields that changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// The entry as it is now, the crawl, or what became of the feed.
    #[schema(value_type = Object)]
    data: Data,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Data {
    Entry(Box<Entry>),
    Stored(serde_json::Value),
}

impl Event {
    /// In the order of their positions. One is left out if retention has removed it or its entry,
    /// or its feed was erased.
    pub(crate) fn read_many(tx: &Tx, positions: &[EventPosition]) -> Result<Vec<Self>> {
        let stored = events::get_many(tx, positions)?;
        let of_entries = stored.iter().filter(|(_, event)| event.kind.is_of_entry());
        let ids: HashSet<_> = of_entries.map(|(_, event)| EntryId(event.subject)).collect();
        let entries = entries::get_many(tx, ids)?.into_iter();
        let entries: HashMap<_, _> = entries.map(|entry| (entry.id, entry)).collect();

        let events = stored.into_iter().filter_map(|(position, event)| {
            let StoredEvent { at, kind, backfill, subject, data, fields } = event;
            let data = match data {
                Some(stored) => Data::Stored(stored),
                None if kind.is_of_entry() => {
                    Data::Entry(Box::new(entries.get(&EntryId(subject))?.clone()))
                }
                None => return None,
            };
            Some(Self { position, kind, timestamp: at, backfill, changed: fields, data })
        });
        Ok(events.collect())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an event has only text as keys")
    }
}
