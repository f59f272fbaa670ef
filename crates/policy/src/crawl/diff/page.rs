//! One page as each crawl saw it, and the differences.

use serde::Serialize;
use strum::{Display, VariantArray};
use utoipa::ToSchema;

use crate::crawl::PageStatus;

/// A page as one crawl saw it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PageSnapshot {
    pub status: PageStatus,
    pub http_status: Option<u16>,
    pub title: Option<String>,
    pub redirects_to: Option<String>,
}

pub(super) fn fetched(page: Option<&PageSnapshot>) -> Option<&PageSnapshot> {
    page.filter(|page| page.status.is_fetched())
}

/// One field of a page that both crawls fetched, with its two values as text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Difference {
    pub field: DifferenceField,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = DifferenceField)]
pub enum DifferenceField {
    Status,
    HttpStatus,
    Title,
    RedirectsTo,
}

impl Difference {
    /// None, unless both crawls fetched the page.
    pub fn between(older: Option<&PageSnapshot>, newer: Option<&PageSnapshot>) -> Vec<Self> {
        let (Some(older), Some(newer)) = (fetched(older), fetched(newer)) else {
            return Vec::new();
        };
        let mut differences = Vec::new();
        for &field in DifferenceField::VARIANTS {
            let old = older.value(field);
            let new = newer.value(field);
            if old != new {
                differences.push(Self { field, old, new });
            }
        }
        differences
    }
}

impl PageSnapshot {
    fn value(&self, field: DifferenceField) -> Option<String> {
        match field {
            DifferenceField::Status => Some(self.status.to_string()),
            DifferenceField::HttpStatus => self.http_status.map(|code| code.to_string()),
            DifferenceField::Title => self.title.clone(),
            DifferenceField::RedirectsTo => self.redirects_to.clone(),
        }
    }
}

/// One step along a chain of redirects, taken in both crawls.
///
/// A redirect is `failed` for what lies further on, and a crawl that was refused there never sees
/// the loop close. So its status is a change only if some hop [`Differs`](Self::Differs).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HopComparison {
    /// Both got the same redirect, to this URL.
    Same(String),
    Differs,
    /// Neither was redirected, or one did not get this far.
    End,
}

impl HopComparison {
    pub fn between(older: Option<&PageSnapshot>, newer: Option<&PageSnapshot>) -> Self {
        let (Some(older), Some(newer)) = (fetched(older), fetched(newer)) else {
            return Self::End;
        };
        match (&older.redirects_to, &newer.redirects_to) {
            (None, None) => Self::End,
            (Some(old), Some(new)) if old == new && older.http_status == newer.http_status => {
                Self::Same(new.clone())
            }
            _ => Self::Differs,
        }
    }
}
