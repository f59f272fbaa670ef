//! What, besides its URL, sets a private feed apart from others.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::readers::ReaderId;
use crate::sql::{AsJson, FromRow, SqlRow};

/// Two feeds are one only if they agree in this as well as in their URL, login included.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Access {
    pub headers: Headers,
    /// The reader who asked for a feed of their own.
    pub owner: Option<ReaderId>,
}

/// Names in lower case and in order, so that equal sets are equal. They are credentials, and so
/// have no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headers(Vec<(String, String)>);

impl Access {
    pub fn is_open(&self) -> bool {
        *self == Self::default()
    }
}

impl Headers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(super) fn stored(&self) -> Option<AsJson<&Self>> {
        if self.is_empty() { None } else { Some(AsJson(self)) }
    }
}

impl FromIterator<(String, String)> for Headers {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(headers: I) -> Self {
        let lower = |(name, value): (String, String)| (name.to_ascii_lowercase(), value);
        let mut headers: Vec<_> = headers.into_iter().map(lower).collect();
        headers.sort();
        Self(headers)
    }
}

impl FromRow for Access {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let headers = row.take::<Option<AsJson<_>>>()?.map(|json| json.0);
        Ok(Self { headers: headers.unwrap_or_default(), owner: row.take()? })
    }
}
