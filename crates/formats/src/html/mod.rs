//! What a web page links to, read in one pass and without building a tree.

mod discover;
mod page;
mod tags;

pub use discover::{Discovered, discover};
pub use page::Page;
