use std::hash::Hash;

use super::hashes::{Marks, Probe};

/// The stored entries of one feed.
pub trait History {
    type Id: Copy + Eq + Hash;
    type Error;

    /// At most `limit` entries that fit the lookup.
    fn find(&mut self, lookup: Probe, limit: usize) -> Result<Vec<Stored<Self::Id>>, Self::Error>;
}

#[derive(Debug, Clone, Copy)]
pub struct Stored<Id> {
    pub id: Id,
    pub marks: Marks,
    /// The feed's last document had it.
    pub was_listed: bool,
    /// It came from another URL, whose guids may mean other things.
    pub is_foreign: bool,
}
