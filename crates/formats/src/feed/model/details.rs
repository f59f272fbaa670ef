use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Extension, Show};

/// What a feed says of itself, beside its title and its site. All text is plain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedDetails {
    pub description: Option<String>,
    /// As the publisher wrote it: usually a tag such as `en-US`.
    pub language: Option<String>,
    /// A logo, or a podcast's cover.
    pub image: Option<String>,
    /// A small picture for lists.
    pub icon: Option<String>,
    pub author: Option<String>,
    pub copyright: Option<String>,
    pub categories: Vec<String>,
    /// Null for a feed that is no podcast.
    pub podcast: Option<Show>,
    pub extensions: Vec<Extension>,
}
