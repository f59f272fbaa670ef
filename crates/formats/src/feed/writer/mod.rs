//! Writes stored feeds, as Atom or as RSS.

mod atom;
mod media;
mod model;
mod podcast;
mod rss;

use std::io;

pub use model::{WrittenEntry, WrittenFeed};

use crate::xml::XmlWriter;

/// What both formats are extended with.
const NAMESPACES: [(&str, Option<&str>); 6] = [
    ("xmlns:at", Some("http://purl.org/atompub/tombstones/1.0")),
    ("xmlns:feedburner", Some("http://rssnamespace.org/feedburner/ext/1.0")),
    ("xmlns:itunes", Some("http://www.itunes.com/dtds/podcast-1.0.dtd")),
    ("xmlns:media", Some("http://search.yahoo.com/mrss/")),
    ("xmlns:podcast", Some("https://podcastindex.org/namespace/1.0")),
    ("xmlns:psc", Some("http://podlove.org/simple-chapters")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WrittenFormat {
    Atom,
    /// Many podcast apps look for a show's facts in no other.
    Rss,
}

impl WrittenFormat {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Atom => "application/atom+xml; charset=utf-8",
            Self::Rss => "application/rss+xml; charset=utf-8",
        }
    }

    pub fn write(self, feed: &WrittenFeed, entries: &[WrittenEntry]) -> Vec<u8> {
        self.try_write(feed, entries).expect("memory takes every write")
    }

    fn try_write(self, feed: &WrittenFeed, entries: &[WrittenEntry]) -> io::Result<Vec<u8>> {
        let mut writer = XmlWriter::new(Vec::new())?;
        let xml = &mut writer;
        match self {
            Self::Atom => atom::open_feed(xml, feed, &NAMESPACES)?,
            Self::Rss => rss::open_channel(xml, feed, &NAMESPACES)?,
        }
        podcast::show(xml, feed.details)?;
        for entry in entries {
            if let Some(when) = entry.withdrawn {
                let attributes = [("ref", Some(&*entry.id)), ("when", Some(&when.to_string()))];
                xml.empty("at:deleted-entry", &attributes)?;
            }
        }
        for entry in entries.iter().filter(|entry| entry.withdrawn.is_none()) {
            match self {
                Self::Atom => atom::open_entry(xml, entry)?,
                Self::Rss => rss::open_item(xml, entry)?,
            }
            xml.optional("feedburner:origLink", entry.original_url)?;
            if entry.image.is_some() {
                xml.empty("media:thumbnail", &[("url", entry.image)])?;
            }
            podcast::episode(xml, entry)?;
            xml.close()?;
        }
        writer.finish()
    }
}
