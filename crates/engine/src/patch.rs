//! Changes in which a field that is left out differs from one that is null.

use serde::{Deserialize, Deserializer};

/// With `#[serde(default)]`, `None` is left for a field that is missing.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
