use std::collections::BTreeSet;
use std::io::{self, Write};

use url::Url;

use super::extension;
use crate::subscriptions::Folder;
use crate::urls;
use crate::xml::XmlWriter;

/// A subscription, with all that OPML says of it.
pub struct ExportedFeed {
    /// With any login.
    pub url: Url,
    pub site_url: Option<String>,
    pub feed_title: Option<String>,
    /// The reader's own.
    pub title: Option<String>,
    pub folders: BTreeSet<Folder>,
    pub full_text: bool,
    pub private: bool,
}

/// A feed stands once in each of its folders, since few readers know the `category` attribute.
pub fn write_opml(output: impl Write, title: &str, feeds: &[ExportedFeed]) -> io::Result<()> {
    let mut writer = XmlWriter::new(output)?;
    let (prefix, namespace) = extension::DECLARATION;
    writer.open("opml", &[("version", Some("2.0")), (prefix, Some(namespace))])?;
    writer.open("head", &[])?;
    writer.text("title", &[], title)?;
    writer.close()?;
    writer.open("body", &[])?;

    let mut open = Vec::new();
    for (names, feed) in by_folder(feeds) {
        let shared = open.iter().zip(&names).take_while(|(open, name)| open == name).count();
        for _ in shared..open.len() {
            writer.close()?;
        }
        for name in &names[shared..] {
            writer.open("outline", &[("text", Some(name)), ("title", Some(name))])?;
        }
        write_feed(&mut writer, feed)?;
        open = names;
    }
    writer.finish().map(drop)
}

/// Each feed with the names of each folder that it is in. Those in none come first.
fn by_folder(feeds: &[ExportedFeed]) -> Vec<(Vec<String>, &ExportedFeed)> {
    let mut places = Vec::new();
    for feed in feeds {
        if feed.folders.is_empty() {
            places.push((Vec::new(), feed));
        }
        places.extend(feed.folders.iter().map(|folder| (folder.names(), feed)));
    }
    places.sort_by(|(one, _), (other, _)| one.cmp(other));
    places
}

/// A login stays in `xmlUrl`, where it is needed, and out of the name that readers display.
fn write_feed(writer: &mut XmlWriter<impl Write>, feed: &ExportedFeed) -> io::Result<()> {
    let masked = urls::masked(&feed.url);
    let title = feed.title.as_deref().or(feed.feed_title.as_deref());
    let repeated = if feed.title.is_none() { title } else { None };
    let attributes = [
        ("type", Some("rss")),
        ("text", title.or(Some(&masked))),
        ("title", title),
        ("xmlUrl", Some(feed.url.as_str())),
        ("htmlUrl", feed.site_url.as_deref()),
        (extension::FEED_TITLE, repeated),
        (extension::FULL_TEXT, feed.full_text.then_some("true")),
        (extension::PRIVATE, feed.private.then_some("true")),
    ];
    writer.empty("outline", &attributes)
}
