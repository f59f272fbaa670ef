//! What makes a subscription's feed a private one, apart from a login in its URL.

use mannerly_store::feeds::{FeedAccess, Headers};
use mannerly_store::readers::ReaderId;

use crate::{Result, given_headers};

#[derive(Clone, Default)]
pub struct Privacy {
    is_own: bool,
    headers: Headers,
}

impl Privacy {
    /// `is_own` asks for a feed that no other reader shares, whatever its URL and headers.
    pub fn new(is_own: bool, headers: &[(&str, &str)]) -> Result<Self> {
        given_headers::checked(headers.iter().copied())?;
        let trimmed = |(name, value): &(&str, &str)| (name.trim().into(), value.trim().into());
        Ok(Self { is_own, headers: headers.iter().map(trimmed).collect() })
    }

    pub(super) fn access_for(&self, reader: ReaderId) -> FeedAccess {
        FeedAccess { headers: self.headers.clone(), owner: self.is_own.then_some(reader) }
    }
}
