use mannerly_policy::Time;
use mannerly_store::entries::{self, Entry, EntryId};
use mannerly_store::{Result, Tx, events};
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
    /// From a feed's first fetch, and so perhaps no news.
    pub backfill: bool,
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
    /// `None` if retention has removed it or its entry, or its feed was erased.
    pub(crate) fn read(tx: &Tx, position: EventPosition) -> Result<Option<Self>> {
        let Some(event) = events::get(tx, position)? else { return Ok(None) };
        let data = match event.data {
            Some(stored) => Some(Data::Stored(stored)),
            None if event.kind.is_of_entry() => {
                entries::get(tx, EntryId(event.subject))?.map(Box::new).map(Data::Entry)
            }
            None => None,
        };
        let Some(data) = data else { return Ok(None) };
        Ok(Some(Self {
            position,
            kind: event.kind,
            timestamp: event.at,
            backfill: event.backfill,
            data,
        }))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an event has only text as keys")
    }
}
