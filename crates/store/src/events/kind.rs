use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};
use utoipa::ToSchema;

use crate::sql::text_column;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, AsRefStr, EnumString,
)]
pub enum EventKind {
    #[serde(rename = "entry.created")]
    #[strum(serialize = "entry.created")]
    EntryCreated,
    #[serde(rename = "entry.updated")]
    #[strum(serialize = "entry.updated")]
    EntryUpdated,
    #[serde(rename = "entry.withdrawn")]
    #[strum(serialize = "entry.withdrawn")]
    EntryWithdrawn,
    #[serde(rename = "feed.moved")]
    #[strum(serialize = "feed.moved")]
    FeedMoved,
    #[serde(rename = "feed.merged")]
    #[strum(serialize = "feed.merged")]
    FeedMerged,
    #[serde(rename = "feed.failing")]
    #[strum(serialize = "feed.failing")]
    FeedFailing,
    #[serde(rename = "feed.recovered")]
    #[strum(serialize = "feed.recovered")]
    FeedRecovered,
    #[serde(rename = "crawl.finished")]
    #[strum(serialize = "crawl.finished")]
    CrawlFinished,
}

text_column!(EventKind);

impl EventKind {
    pub fn is_of_entry(self) -> bool {
        matches!(self, Self::EntryCreated | Self::EntryUpdated | Self::EntryWithdrawn)
    }
}
