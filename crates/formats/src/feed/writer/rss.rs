//! <https://www.rssboard.org/rss-specification>

use std::borrow::Cow;
use std::io::{self, Write};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use mannerly_policy::Time;
use quick_xml::escape::partial_escape;

use super::{WrittenEntry, WrittenFeed, media};
use crate::feed::Enclosure;
use crate::xml::{AttributeList, XmlWriter};

pub(super) fn open_channel(
    xml: &mut XmlWriter<impl Write>,
    feed: &WrittenFeed,
    namespaces: AttributeList,
) -> io::Result<()> {
    let details = feed.details;
    let own = [
        ("version", Some("2.0")),
        ("xmlns:atom", Some("http://www.w3.org/2005/Atom")),
        ("xmlns:content", Some("http://purl.org/rss/1.0/modules/content/")),
        ("xmlns:dc", Some("http://purl.org/dc/elements/1.1/")),
    ];
    xml.open("rss", &[&own, namespaces].concat())?;
    xml.open("channel", &[])?;
    xml.text("title", &[], &as_text(feed.title))?;
    xml.optional("link", feed.site_url)?;
    xml.text("description", &[], &as_text(details.description.as_deref().unwrap_or(feed.title)))?;
    xml.optional("lastBuildDate", date(feed.updated))?;
    xml.optional("language", details.language.as_ref())?;
    xml.optional("copyright", details.copyright.as_deref().map(as_text))?;
    xml.optional("dc:creator", details.author.as_deref().map(as_text))?;
    xml.optional("atom:icon", details.icon.as_ref())?;
    if let Some(url) = &details.image {
        xml.open("image", &[])?;
        xml.text("url", &[], url)?;
        xml.text("title", &[], &as_text(feed.title))?;
        xml.optional("link", feed.site_url)?;
        xml.close()?;
    }
    categories(xml, &details.categories)
}

pub(super) fn open_item(xml: &mut XmlWriter<impl Write>, entry: &WrittenEntry) -> io::Result<()> {
    xml.open("item", &[])?;
    xml.text("guid", &[("isPermaLink", Some("false"))], &entry.id)?;
    xml.text("title", &[], &as_text(entry.title.unwrap_or_default()))?;
    xml.optional("link", entry.url)?;
    xml.optional("comments", entry.comments_url)?;
    xml.optional("dc:creator", entry.author.map(as_text))?;
    xml.optional("pubDate", date(entry.published.unwrap_or(entry.updated)))?;
    if let Some(summary) = entry.summary {
        xml.text("description", &[], &as_text(summary))?;
        xml.optional("content:encoded", entry.content_html)?;
    } else {
        xml.optional("description", entry.content_html)?;
    }
    categories(xml, entry.categories)?;

    // An item has one enclosure, and that is what a podcast app plays.
    let files = || entry.enclosures.iter().filter(|file| !file.is_picture());
    let main = files().find(|file| file.is("audio") || file.is("video")).or_else(|| files().next());
    if let Some(file) = main {
        enclosure(xml, file)?;
    }
    let mut others =
        entry.enclosures.iter().filter(|&file| Some(file) != main || media::has_details(file));
    others.try_for_each(|file| media::content(xml, file))
}

/// RSS does not say whether a text is HTML. Readers take it for that if it seems to have a tag.
fn as_text(text: &str) -> Cow<'_, str> {
    if text.contains('<') { partial_escape(text) } else { text.into() }
}

fn date(time: Time) -> Option<String> {
    let time = Timestamp::from_second(time.unix_seconds()).ok()?;
    DateTimePrinter::new().timestamp_to_rfc9110_string(&time).ok()
}

fn categories(xml: &mut XmlWriter<impl Write>, names: &[String]) -> io::Result<()> {
    names.iter().try_for_each(|name| xml.text("category", &[], &as_text(name)))
}

/// RSS wants all three attributes, also where they are not known.
fn enclosure(xml: &mut XmlWriter<impl Write>, file: &Enclosure) -> io::Result<()> {
    let length = file.length.unwrap_or_default().to_string();
    let media_type = file.media_type.as_deref().unwrap_or("application/octet-stream");
    let attributes =
        [("url", Some(&*file.url)), ("type", Some(media_type)), ("length", Some(&length))];
    xml.empty("enclosure", &attributes)
}
