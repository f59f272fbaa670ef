//! The kinds of finding, and how much each matters.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString, VariantArray};
use utoipa::ToSchema;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    AsRefStr,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    /// It could not be checked, and may well be fine.
    Unknown,
}

impl Severity {
    pub const ALL: &[Self] = Self::VARIANTS;
}

// The numbers order a list of findings, and databases depend on them.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    AsRefStr,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingCode {
    BrokenLink = 1,
    BrokenAsset = 2,
    BrokenOutsideLink = 3,
    BrokenFragment = 4,
    BrokenCanonical = 5,
    BrokenHreflang = 6,
    BrokenSitemapUrl = 7,
    InvalidUrl = 8,
    MixedContent = 9,

    #[serde(rename = "soft_404")]
    #[strum(serialize = "soft_404")]
    Soft404 = 21,
    RedirectChain = 22,
    NoindexInSitemap = 23,
    Orphan = 24,
    RemovedPage = 25,
    DuplicateTitle = 26,
    MissingTitle = 27,
    MissingLang = 28,
    MissingAlt = 29,

    Unverified = 51,
}

impl FindingCode {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn severity(self) -> Severity {
        match self {
            _ if self < Self::Soft404 => Severity::Error,
            Self::Unverified => Severity::Unknown,
            _ => Severity::Warning,
        }
    }

    /// Whether it is no fault in a page that is only shown in a frame.
    pub fn is_of_whole_windows(self) -> bool {
        matches!(self, Self::MissingTitle | Self::MissingLang | Self::DuplicateTitle)
    }

    /// A heading for the findings of this kind.
    pub fn heading(self) -> &'static str {
        match self {
            Self::BrokenLink => "Broken links",
            Self::BrokenAsset => "Broken images, scripts and other assets",
            Self::BrokenOutsideLink => "Broken links to other sites",
            Self::BrokenFragment => "Links to a part of a page that is not there",
            Self::BrokenCanonical => "Broken canonical URLs",
            Self::BrokenHreflang => "Broken links to translations",
            Self::BrokenSitemapUrl => "Broken URLs in sitemaps",
            Self::InvalidUrl => "Invalid URLs",
            Self::MixedContent => "Assets without TLS on secure pages",
            Self::Soft404 => "Links to an error page that answers 200",
            Self::RedirectChain => "Long chains of redirects",
            Self::NoindexInSitemap => "Pages in a sitemap that say noindex",
            Self::Orphan => "Pages that no other page links to",
            Self::RemovedPage => "Pages removed without a redirect",
            Self::DuplicateTitle => "Pages that share a title",
            Self::MissingTitle => "Pages without a title",
            Self::MissingLang => "Pages that name no language",
            Self::MissingAlt => "Images without a text alternative",
            Self::Unverified => "Not verified, and may well be fine",
        }
    }
}

/// How many findings have each severity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FindingCounts {
    pub error: u64,
    pub warning: u64,
    pub unknown: u64,
}

impl FindingCounts {
    pub fn total(&self) -> u64 {
        self.error + self.warning + self.unknown
    }
}

impl Index<Severity> for FindingCounts {
    type Output = u64;

    fn index(&self, severity: Severity) -> &u64 {
        match severity {
            Severity::Error => &self.error,
            Severity::Warning => &self.warning,
            Severity::Unknown => &self.unknown,
        }
    }
}

impl IndexMut<Severity> for FindingCounts {
    fn index_mut(&mut self, severity: Severity) -> &mut u64 {
        match severity {
            Severity::Error => &mut self.error,
            Severity::Warning => &mut self.warning,
            Severity::Unknown => &mut self.unknown,
        }
    }
}
