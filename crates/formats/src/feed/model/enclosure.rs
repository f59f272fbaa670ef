use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A file that comes with an entry, such as a podcast's episode or a post's picture.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Enclosure {
    pub url: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    /// In bytes.
    pub length: Option<u64>,
    /// What Media RSS calls it, such as `image`, `audio` or `video`.
    pub medium: Option<String>,
    pub title: Option<String>,
    /// Plain text, such as a picture's caption or alt text.
    pub description: Option<String>,
    /// In pixels.
    pub width: Option<u32>,
    /// In pixels.
    pub height: Option<u32>,
    pub duration_seconds: Option<u32>,
}

impl Enclosure {
    /// Whether it is one of Media RSS's pictures.
    pub(crate) fn is_picture(&self) -> bool {
        self.medium.as_deref() == Some("image")
    }

    pub(crate) fn is(&self, medium: &str) -> bool {
        [&self.medium, &self.media_type].into_iter().flatten().any(|kind| kind.starts_with(medium))
    }
}
