//! Which data goes with which type of event.
//!
//! `Event` is one object whose data is of any of the types, so every generator makes a class that
//! reads any event. `TypedEvent` is a choice with a schema for each type, for languages that narrow
//! such a choice by a field.

use std::borrow::Cow;

use mannerly_engine::crawl::Crawl;
use mannerly_engine::events::{EventKind, FeedFailing, FeedMerged, FeedMoved, FeedRecovered};
use mannerly_store::entries::Entry;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::spelling::reference;

const TYPED_EVENT: &str = "TypedEvent";

/// The name of the event's own schema, and that of its data.
fn names(kind: EventKind) -> (String, Cow<'static, str>) {
    let data = match kind {
        EventKind::EntryCreated | EventKind::EntryUpdated | EventKind::EntryWithdrawn => {
            Entry::name()
        }
        EventKind::FeedMoved => FeedMoved::name(),
        EventKind::FeedMerged => FeedMerged::name(),
        EventKind::FeedFailing => FeedFailing::name(),
        EventKind::FeedRecovered => FeedRecovered::name(),
        EventKind::CrawlFinished => Crawl::name(),
    };
    (format!("{kind:?}Event"), data)
}

pub(super) fn add_data_types(schemas: &mut Map<String, Value>) {
    let kinds: Vec<EventKind> = serde_json::from_value(schemas["EventKind"]["enum"].clone())
        .expect("the schema lists the kinds");
    let mut choices = Vec::new();
    let mut mapping = Map::new();
    for kind in kinds {
        let (name, data) = names(kind);
        let mut event = schemas["Event"].clone();
        event["description"] = format!("An event of the type `{}`.", kind.as_ref()).into();
        event["properties"]["type"] = json!({ "type": "string", "const": kind });
        event["properties"]["data"] = reference(&data);
        mapping.insert(kind.as_ref().to_owned(), reference(&name)["$ref"].take());
        choices.push(reference(&name));
        schemas.insert(name, event);
    }
    let typed_event = json!({
        "description": "An `Event`, with the data that its type calls for.",
        "oneOf": choices,
        "discriminator": { "propertyName": "type", "mapping": mapping },
    });
    schemas.insert(TYPED_EVENT.to_owned(), typed_event);

    // A client takes the first that fits, so none may follow one whose fields it has too.
    let any_data = [
        Entry::name(),
        Crawl::name(),
        FeedMerged::name(),
        FeedMoved::name(),
        FeedFailing::name(),
        FeedRecovered::name(),
    ];
    schemas["Event"]["properties"]["data"]["anyOf"] =
        any_data.iter().map(|name| reference(name)).collect();
}

/// The document's `webhooks`: the request that a receiver gets.
pub(super) fn webhooks() -> Value {
    json!({ "event": { "post": {
        "operationId": "receive_event",
        "summary": "An event, signed as a Standard Webhook",
        "tags": ["posts"],
        "requestBody": {
            "required": true,
            "content": { "application/json": { "schema": reference(TYPED_EVENT) } },
        },
        "responses": {
            "2XX": { "description": "The event is delivered" },
            "410": { "description": "The webhook is disabled for good" },
            "default": { "description": "The event is tried again later" },
        },
    } } })
}
