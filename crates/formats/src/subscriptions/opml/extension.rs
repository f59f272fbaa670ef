//! The attributes that an export adds to OPML, in a namespace that other readers pass over.

pub(super) const DECLARATION: (&str, &str) = ("xmlns:mannerly", "urn:mannerly:opml");
/// The feed's own title, where `text` only repeats it. Whoever edits `text` then still names it.
pub(super) const FEED_TITLE: &str = "mannerly:feedTitle";
pub(super) const FULL_TEXT: &str = "mannerly:fullText";
pub(super) const PRIVATE: &str = "mannerly:private";
