use mannerly_policy::Time;

use crate::feed::{Enclosure, Episode, Extension, FeedDetails};

pub struct WrittenFeed<'a> {
    /// An IRI that never changes.
    pub id: &'a str,
    pub title: &'a str,
    pub updated: Time,
    pub site_url: Option<&'a str>,
    pub details: &'a FeedDetails,
}

/// All but `content_html` is plain text.
pub struct WrittenEntry<'a> {
    /// An IRI that never changes.
    pub id: String,
    /// If so, nothing else of it is written but its id.
    pub withdrawn: Option<Time>,
    pub url: Option<&'a str>,
    pub title: Option<&'a str>,
    pub author: Option<&'a str>,
    pub published: Option<Time>,
    pub updated: Time,
    pub summary: Option<&'a str>,
    pub content_html: Option<&'a str>,
    pub image: Option<&'a str>,
    pub categories: &'a [String],
    pub enclosures: &'a [Enclosure],
    pub comments_url: Option<&'a str>,
    pub original_url: Option<&'a str>,
    pub podcast: Option<&'a Episode>,
    pub extensions: &'a [Extension],
}
