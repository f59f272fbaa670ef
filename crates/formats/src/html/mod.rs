//! What a web page links to, read in one pass and without building a tree.

mod charset;
mod discover;
mod page;
mod tags;

pub(crate) use charset::meta_charset;
pub use discover::{Discovered, discover};
pub use page::ParsedPage;
