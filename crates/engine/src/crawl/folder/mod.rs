//! A folder in place of a server. Its files are read as a static host would serve them, on every
//! core, and then go the way of any response.

mod index;
mod reading;

pub(super) use index::{FolderIndex, unusable};
pub(super) use reading::FolderReader;
