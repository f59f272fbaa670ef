//! What podcasts say of a show and of its episodes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A podcast as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Show {
    #[serde(rename = "type")]
    pub kind: Option<ShowType>,
    pub explicit: Option<bool>,
    /// No more episodes will come.
    pub complete: bool,
}

/// A `serial` show is meant to be heard from its first episode on.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum ShowType {
    Episodic,
    Serial,
}

/// What a podcast says of one episode.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Episode {
    pub duration_seconds: Option<u32>,
    pub season: Option<u32>,
    pub episode: Option<u32>,
    #[serde(rename = "type")]
    pub kind: Option<EpisodeType>,
    /// Null if the episode does not say, and the show's holds.
    pub explicit: Option<bool>,
    pub chapters: Option<Chapters>,
    pub transcripts: Vec<Transcript>,
    pub alternates: Vec<AlternateFile>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum EpisodeType {
    Full,
    Trailer,
    Bonus,
}

/// An episode's chapters: in a file, in the feed itself, or both.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chapters {
    /// The file that lists them.
    pub url: Option<String>,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    /// Those that the feed lists.
    pub items: Vec<Chapter>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chapter {
    pub start_seconds: f64,
    pub title: Option<String>,
    /// A page about it.
    pub url: Option<String>,
    pub image: Option<ChapterImage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChapterImage {
    pub url: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transcript {
    pub url: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    pub language: Option<String>,
    /// It is timed, and meant to be shown as captions.
    pub captions: bool,
}

/// The episode in another format, quality or language, or from another source.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlternateFile {
    pub url: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    /// In bytes.
    pub length: Option<u64>,
    /// In bits a second.
    pub bitrate: Option<u32>,
    /// In pixels.
    pub height: Option<u32>,
    pub language: Option<String>,
    pub title: Option<String>,
    pub codecs: Option<String>,
}
