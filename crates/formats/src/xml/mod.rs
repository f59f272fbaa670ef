//! XML as it is really published.
//!
//! A conforming parser must stop at the first fault, and many feeds have one. This reader repairs
//! as it goes, in one pass, and tells what it repaired. It never fetches anything.

mod addresses;
mod builder;
mod element;
mod error;
mod lexer;
mod limits;
mod namespace;
mod prolog;
mod references;
mod repair;
#[cfg(test)]
mod tests;
mod tree;
mod write;

pub use element::Element;
pub use error::XmlError;
use lexer::{Attributes, Lexer, XmlToken, is_among, is_void, split_prefix};
pub use limits::MAX_DEPTH;
pub(crate) use limits::TreeLimits;
pub use namespace::Namespace;
pub(crate) use prolog::{declared_encoding, expand_entities};
pub(crate) use references::unescape;
pub use repair::Repair;
pub use tree::Tree;
pub(crate) use write::{AttributeList, XmlWriter, written};
