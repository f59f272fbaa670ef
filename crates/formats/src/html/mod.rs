//! What a web page refers to and says of itself, read in one pass and without building a tree.

mod charset;
mod collector;
mod content;
mod directives;
mod discover;
mod feed_links;
mod images;
mod link_text;
mod metadata;
mod names;
mod nesting;
mod not_found;
mod page;
mod rendered;
mod roles;
mod scanner;
mod short_text;
mod srcset;
mod tag;
#[cfg(test)]
mod tests;

pub(crate) use charset::meta_charset;
pub use discover::{Discovered, discover};
pub use feed_links::FeedLinks;
pub use images::UnnamedImage;
pub use page::ParsedPage;

pub use crate::references::CutShort;
