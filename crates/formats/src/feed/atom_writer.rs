//! Writes stored entries as [Atom](https://www.rfc-editor.org/rfc/rfc4287).

use std::io::{self, Write};

use mannerly_policy::Time;

use super::Enclosure;
use crate::xml::XmlWriter;

pub struct AtomFeed<'a> {
    /// An IRI that never changes.
    pub id: &'a str,
    pub title: &'a str,
    pub updated: Time,
    pub self_url: Option<&'a str>,
    pub site_url: Option<&'a str>,
}

pub struct AtomEntry<'a> {
    /// An IRI that never changes.
    pub id: &'a str,
    pub url: Option<&'a str>,
    pub title: Option<&'a str>,
    pub author: Option<&'a str>,
    pub published: Option<Time>,
    pub updated: Time,
    /// Plain text.
    pub summary: Option<&'a str>,
    pub content_html: Option<&'a str>,
    pub image: Option<&'a str>,
    pub categories: &'a [String],
    pub enclosures: &'a [Enclosure],
}

pub struct AtomWriter<W>(XmlWriter<W>);

impl<W: Write> AtomWriter<W> {
    pub fn new(output: W, feed: &AtomFeed) -> io::Result<Self> {
        let namespaces = [
            ("xmlns", Some("http://www.w3.org/2005/Atom")),
            ("xmlns:media", Some("http://search.yahoo.com/mrss/")),
        ];
        let mut writer = Self(XmlWriter::new(output)?);
        writer.0.open("feed", &namespaces)?;
        writer.heading(feed.id, feed.title, feed.updated)?;
        writer.link("self", feed.self_url)?;
        writer.link("alternate", feed.site_url)?;
        // Atom wants an author for each entry, and this one stands in for those that name none.
        writer.author(feed.title)?;
        Ok(writer)
    }

    pub fn entry(&mut self, entry: &AtomEntry) -> io::Result<()> {
        self.0.open("entry", &[])?;
        self.heading(entry.id, entry.title.unwrap_or_default(), entry.updated)?;
        self.link("alternate", entry.url)?;
        if let Some(author) = entry.author {
            self.author(author)?;
        }
        if let Some(published) = entry.published {
            self.0.text("published", &[], &published.to_string())?;
        }
        if let Some(summary) = entry.summary {
            self.0.text("summary", &[("type", Some("text"))], summary)?;
        }
        self.0.text(
            "content",
            &[("type", Some("html"))],
            entry.content_html.unwrap_or_default(),
        )?;
        if entry.image.is_some() {
            self.0.empty("media:thumbnail", &[("url", entry.image)])?;
        }
        for category in entry.categories {
            self.0.empty("category", &[("term", Some(category))])?;
        }
        for enclosure in entry.enclosures {
            self.enclosure(enclosure)?;
        }
        self.0.close()
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.finish()
    }

    fn heading(&mut self, id: &str, title: &str, updated: Time) -> io::Result<()> {
        self.0.text("id", &[], id)?;
        self.0.text("title", &[], title)?;
        self.0.text("updated", &[], &updated.to_string())
    }

    fn author(&mut self, name: &str) -> io::Result<()> {
        self.0.open("author", &[])?;
        self.0.text("name", &[], name)?;
        self.0.close()
    }

    fn link(&mut self, relation: &str, url: Option<&str>) -> io::Result<()> {
        if url.is_none() {
            return Ok(());
        }
        self.0.empty("link", &[("rel", Some(relation)), ("href", url)])
    }

    fn enclosure(&mut self, enclosure: &Enclosure) -> io::Result<()> {
        let length = enclosure.length.map(|length| length.to_string());
        let attributes = [
            ("rel", Some("enclosure")),
            ("href", Some(&*enclosure.url)),
            ("type", enclosure.media_type.as_deref()),
            ("length", length.as_deref()),
        ];
        self.0.empty("link", &attributes)
    }
}
