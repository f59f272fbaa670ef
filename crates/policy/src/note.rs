use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An error, a reason or a piece of advice.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, derive_more::Display)]
#[display("{message}")]
pub struct Note {
    /// A stable name for programs.
    pub code: Cow<'static, str>,
    /// Words for a person.
    pub message: String,
}

impl std::error::Error for Note {}

impl Note {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code: Cow::Borrowed(code), message: message.into() }
    }
}
