use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use super::{EntryId, LogPosition};

/// A place in a list of entries, as opaque text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String)]
pub struct Cursor(pub(super) Arrival);

/// When an entry reached someone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrival {
    pub position: LogPosition,
    /// Orders the entries that arrive together, as with a subscription.
    pub entry: EntryId,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Arrival { position, entry } = self.0;
        write!(f, "{:014}", position.0)?;
        if entry.0 != position.0 {
            write!(f, "-{:014}", entry.0)?;
        }
        Ok(())
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a cursor; give the `cursor` of the last entry that you have")]
pub struct CursorError(String);

impl FromStr for Cursor {
    type Err = CursorError;

    fn from_str(text: &str) -> Result<Self, CursorError> {
        let (position, entry) = text.split_once('-').unwrap_or((text, text));
        match (position.trim().parse(), entry.trim().parse()) {
            (Ok(position), Ok(entry)) if entry >= EntryId(0) => {
                Ok(Self(Arrival { position, entry }))
            }
            _ => Err(CursorError(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Cursor {
    type Error = CursorError;

    fn try_from(text: String) -> Result<Self, CursorError> {
        text.parse()
    }
}
