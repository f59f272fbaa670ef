use serde::Serialize;

/// What became of the articles in one pass.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct ArticleTally {
    pub stored: u64,
    /// They are not tried again.
    pub failed: u64,
    pub waiting: u64,
}

impl ArticleTally {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
