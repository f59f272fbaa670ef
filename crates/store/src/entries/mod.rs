//! Entries, in the order in which they were stored.

pub mod candidates;
pub mod changes;
mod cursor;
mod delivery;
pub mod duplicates;
pub(crate) mod entry;
pub mod hashes;
pub mod late;
pub mod listings;
pub mod log;
mod position;
mod post;
mod scope;
mod search;
pub mod timeline;
pub mod withdrawals;
pub mod withheld;

pub use cursor::{Cursor, CursorError};
pub use entry::{Entry, get, get_many, has_expired, latest};
pub use position::{LogPosition, head, reserve};
pub use post::{EntryWrites, Post};
pub use scope::EntryScope;

pub use crate::ids::EntryId;
