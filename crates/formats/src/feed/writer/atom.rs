//! <https://www.rfc-editor.org/rfc/rfc4287>

use std::io::{self, Write};

use mannerly_policy::Time;

use super::{WrittenEntry, WrittenFeed, media};
use crate::feed::Enclosure;
use crate::xml::{AttributeList, XmlWriter, written};

pub(super) fn open_feed(
    xml: &mut XmlWriter<impl Write>,
    feed: &WrittenFeed,
    namespaces: AttributeList,
) -> io::Result<()> {
    let details = feed.details;
    let own =
        [("xmlns", Some("http://www.w3.org/2005/Atom")), ("xml:lang", details.language.as_deref())];
    xml.open("feed", &[&own, namespaces].concat())?;
    heading(xml, feed.id, feed.title, feed.updated)?;
    page_link(xml, "alternate", feed.site_url)?;
    // Atom wants an author for each entry, and this one stands in for those that name none.
    author(xml, details.author.as_deref().unwrap_or(feed.title))?;
    xml.optional("subtitle", details.description.as_ref())?;
    xml.optional("logo", details.image.as_ref())?;
    // This is where gPodder looks for a show's cover.
    let cover = if details.podcast.is_some() { details.image.as_ref() } else { None };
    xml.optional("icon", details.icon.as_ref().or(cover))?;
    xml.optional("rights", details.copyright.as_ref())?;
    categories(xml, &details.categories)
}

pub(super) fn open_entry(xml: &mut XmlWriter<impl Write>, entry: &WrittenEntry) -> io::Result<()> {
    xml.open("entry", &[])?;
    heading(xml, &entry.id, entry.title.unwrap_or_default(), entry.updated)?;
    page_link(xml, "alternate", entry.url)?;
    page_link(xml, "replies", entry.comments_url)?;
    if let Some(name) = entry.author {
        author(xml, name)?;
    }
    xml.optional("published", entry.published)?;
    if let Some(summary) = entry.summary {
        xml.text("summary", &[("type", Some("text"))], summary)?;
    }
    xml.text("content", &[("type", Some("html"))], entry.content_html.unwrap_or_default())?;
    categories(xml, entry.categories)?;
    for file in entry.enclosures {
        if !file.is_picture() {
            enclosure(xml, file)?;
        }
        if media::has_details(file) {
            media::content(xml, file)?;
        }
    }
    Ok(())
}

fn heading(
    xml: &mut XmlWriter<impl Write>,
    id: &str,
    title: &str,
    updated: Time,
) -> io::Result<()> {
    xml.text("id", &[], id)?;
    xml.text("title", &[], title)?;
    xml.text("updated", &[], &updated.to_string())
}

fn author(xml: &mut XmlWriter<impl Write>, name: &str) -> io::Result<()> {
    xml.open("author", &[])?;
    xml.text("name", &[], name)?;
    xml.close()
}

fn categories(xml: &mut XmlWriter<impl Write>, terms: &[String]) -> io::Result<()> {
    terms.iter().try_for_each(|term| xml.empty("category", &[("term", Some(term))]))
}

fn page_link(xml: &mut XmlWriter<impl Write>, relation: &str, url: Option<&str>) -> io::Result<()> {
    if url.is_none() {
        return Ok(());
    }
    xml.empty("link", &[("rel", Some(relation)), ("href", url), ("type", Some("text/html"))])
}

fn enclosure(xml: &mut XmlWriter<impl Write>, file: &Enclosure) -> io::Result<()> {
    let length = written(file.length);
    let attributes = [
        ("rel", Some("enclosure")),
        ("href", Some(&*file.url)),
        ("type", file.media_type.as_deref()),
        ("length", length.as_deref()),
    ];
    xml.empty("link", &attributes)
}
