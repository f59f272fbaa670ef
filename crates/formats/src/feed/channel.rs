//! An RSS channel or an Atom feed. Publishers mix the two, so one reader takes both.

use std::convert::Infallible;

use url::Url;

use super::entry_list::EntryList;
use super::limits::{MAX_HUBS, MAX_LISTED, MAX_TITLE_BYTES};
use super::links::{self, Base};
use super::memory::HeapBytes;
use super::{Document, FeedDetails, FeedFormat, NotAFeed, Tombstone, date, details, fields, item};
use crate::text::{excerpt, shorten};
use crate::urls;
use crate::xml::{self, Element, Namespace};

pub(super) const ROOTS: [&str; 5] = ["rss", "RDF", "channel", "feed", "entry"];

/// Each entry without an author gets a copy of the feed's, so that must be short.
const MAX_SHARED_AUTHOR_BYTES: usize = 256;
/// How many elements may lie between the root and an entry.
const MAX_WRAPPERS: u8 = 2;

pub(super) fn read(
    root: Element,
    base: &Base,
    mut entries: EntryList,
) -> Result<Document, NotAFeed> {
    let format = format_of(root);
    let inner = root.children().find(|child| format == FeedFormat::Rss && child.is("channel"));
    // Once an RSS 2.0 channel has ended, nothing but the root's end tag can be missing.
    let last = root.children().last();
    let channel_ended =
        root.is("rss") && last.is_some_and(|one| one.is("channel") && one.is_closed());
    if !root.is_closed() && !channel_ended {
        return Err(NotAFeed::CutShort);
    }

    let channel = inner.unwrap_or(root);
    let outer_base = base.within(root);
    if root.is("entry") {
        entries.push(item::read(root, format, base))?;
    } else {
        find_entries(root, &outer_base, MAX_WRAPPERS, &mut |entry, base| {
            entries.push(item::read(entry, format, base))
        })?;
    }
    if root.is("RDF") && inner.is_none() && entries.is_empty() {
        return Err(xml::XmlError::OtherRoot(excerpt(root.name())).into());
    }

    let base = inner.map_or(outer_base.clone(), |inner| outer_base.within(inner));
    let urls = |relation| {
        links::with_relation(channel, relation)
            .filter_map(|link| base.web_url(&links::target(link, &base)?))
    };
    let details = if root.is("entry") {
        FeedDetails::default()
    } else {
        details::read(root, channel, format, &base)
    };
    let tombstones = tombstones(channel);
    entries.count_memory(details.heap_bytes() + tombstones.heap_bytes())?;
    let (entries, left_out) = entries.finish();
    let document = Document {
        format,
        title: if root.is("entry") { None } else { fields::title(channel, format) },
        site_url: links::page(channel, &base).and_then(|page| base.web_url(&page)),
        self_url: urls("self").next(),
        hubs: urls("hub").take(MAX_HUBS).collect(),
        new_url: new_url(channel),
        older_page: urls("next").chain(urls("prev-archive")).next(),
        details,
        tombstones,
        entries,
        left_out,
    };
    Ok(document.finished(fields::author(channel)))
}

/// The page of each entry that is whole. Without an `xml:base`, it may be relative.
pub(crate) fn entry_pages(root: Element) -> Vec<String> {
    let mut pages = Vec::new();
    let Ok(()) =
        find_entries(root, &Base::default().within(root), MAX_WRAPPERS, &mut |entry, base| {
            if entry.is_closed() {
                pages.extend(item::page(entry, format_of(root), &base.within(entry)));
            }
            Ok::<_, Infallible>(())
        });
    pages
}

fn format_of(root: Element) -> FeedFormat {
    if root.is("feed") || root.is("entry") { FeedFormat::Atom } else { FeedFormat::Rss }
}

/// It must be absolute: against a base, any stray word would become a URL.
fn new_url(channel: Element) -> Option<Url> {
    let text = channel.named(Namespace::Itunes, "new-feed-url").next()?.text();
    Url::parse(text.trim()).ok().filter(urls::is_web)
}

fn tombstones(channel: Element) -> Vec<Tombstone> {
    let tombstones = channel.named(Namespace::Tombstones, "deleted-entry").filter_map(|deleted| {
        Some(Tombstone {
            guid: fields::attribute_line(deleted, "ref")?,
            when: deleted.attribute("when").and_then(|when| date::parse(&when)),
        })
    });
    tombstones.take(MAX_LISTED).collect()
}

/// RSS 1.0 has its items beside the channel, RSS 2.0 within it, RSS 1.1 within `<items>`, and some
/// publishers within a wrapper of their own.
fn find_entries<E>(
    parent: Element,
    base: &Base,
    levels: u8,
    found: &mut impl FnMut(Element, &Base) -> Result<(), E>,
) -> Result<(), E> {
    for child in parent.children() {
        let is_extension = child.namespace() != parent.namespace()
            && child.namespace().is_extension()
            && !(parent.is("RDF") || child.is("channel"));
        if is_extension {
            continue;
        }
        if child.is("item") || child.is("entry") {
            found(child, base)?;
        } else if levels > 0 {
            find_entries(child, &base.within(child), levels - 1, found)?;
        }
    }
    Ok(())
}

impl Document {
    /// Shortens the title, makes a feed of episodes a show, and gives entries the feed's `author`
    /// (<https://www.rfc-editor.org/rfc/rfc4287#section-4.2.1>).
    pub(super) fn finished(mut self, author: Option<String>) -> Self {
        self.title = self.title.map(|title| shorten(title, MAX_TITLE_BYTES));
        if self.entries.iter().any(|entry| entry.podcast.is_some()) {
            self.details.podcast.get_or_insert_default();
        }
        let author = author.filter(|author| author.len() <= MAX_SHARED_AUTHOR_BYTES);
        for entry in self.entries.iter_mut().filter(|entry| entry.author.is_none()) {
            entry.author.clone_from(&author);
        }
        self
    }
}
