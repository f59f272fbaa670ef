//! The data of the events that tell of a feed. Their URLs have no login.

use mannerly_policy::Note;
use mannerly_store::entries::EntryId;
use mannerly_store::events::EventKind;
use mannerly_store::feeds::FeedId;
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

pub(crate) trait FeedEventData: Serialize {
    const KIND: EventKind;
}

/// A feed has a new URL for good.
#[derive(Serialize, ToSchema)]
pub struct FeedMoved {
    pub feed_id: FeedId,
    pub url: Url,
    pub old_url: Url,
}

/// A feed has moved to the URL of another, which its readers now follow.
#[derive(Serialize, ToSchema)]
pub struct FeedMerged {
    pub feed_id: FeedId,
    pub url: Url,
    pub old_feed_id: FeedId,
    pub old_url: Url,
    pub entries: Vec<MergedEntry>,
}

/// A post that both feeds have, with its id in each.
#[derive(Serialize, ToSchema)]
pub struct MergedEntry {
    pub old_id: EntryId,
    pub id: EntryId,
}

/// The first failed check in a row, or one that failed for a new cause.
#[derive(Serialize, ToSchema)]
pub struct FeedFailing {
    pub feed_id: FeedId,
    pub url: Url,
    // Required, since they tell this from a `FeedRecovered`.
    #[schema(required)]
    pub http_status: Option<u16>,
    #[schema(required)]
    pub error: Option<Note>,
}

/// The first good check of a feed that was failing.
#[derive(Serialize, ToSchema)]
pub struct FeedRecovered {
    pub feed_id: FeedId,
    pub url: Url,
}

impl FeedEventData for FeedMoved {
    const KIND: EventKind = EventKind::FeedMoved;
}

impl FeedEventData for FeedMerged {
    const KIND: EventKind = EventKind::FeedMerged;
}

impl FeedEventData for FeedFailing {
    const KIND: EventKind = EventKind::FeedFailing;
}

impl FeedEventData for FeedRecovered {
    const KIND: EventKind = EventKind::FeedRecovered;
}
