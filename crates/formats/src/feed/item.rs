//! An RSS item or an Atom entry. Each table lists where a value may be found, best first.

use mannerly_policy::Time;

use super::fields::{self, QualifiedName, find};
use super::links::{self, Base};
use super::{FeedFormat, Html, ParsedEntry, extensions, media, podcast};
use crate::xml::Element;
use crate::xml::Namespace::{Atom, Content, DublinCore, Itunes, Plain, Xhtml};

const GUID: &[QualifiedName] = &[(Plain, "guid"), (Plain, "id"), (Atom, "id")];
const PUBLISHED: &[QualifiedName] = &[
    (Plain, "pubDate"),
    (Plain, "published"),
    (Atom, "published"),
    (Plain, "issued"),
    (DublinCore, "issued"),
    (DublinCore, "date"),
    (Plain, "created"),
    (DublinCore, "created"),
    (Plain, "date"),
];
const UPDATED: &[QualifiedName] =
    &[(Plain, "updated"), (Atom, "updated"), (Plain, "modified"), (DublinCore, "modified")];
const CONTENT: &[QualifiedName] = &[
    (Content, "encoded"),
    (Plain, "content"),
    (Atom, "content"),
    (Xhtml, "body"),
    (Plain, "fullitem"),
];
const SUMMARY: &[QualifiedName] = &[
    (Plain, "description"),
    (Plain, "summary"),
    (Atom, "summary"),
    (DublinCore, "description"),
    (Itunes, "summary"),
    (Itunes, "subtitle"),
];

/// `None` if it is too large.
pub(super) fn read(item: Element, format: FeedFormat, base: &Base) -> Option<ParsedEntry> {
    if item.is_oversized() {
        return None;
    }
    let base = base.within(item);
    let url = page(item, format, &base);
    let page_base = base.for_content(url.as_deref());
    let (summary, content) = texts(item, format, &page_base, &base);
    let (enclosures, pictures) = media::files_and_pictures(item, &base);
    let mut entry = ParsedEntry {
        guid: guid(item),
        url,
        title: fields::title(item, format),
        author: fields::author(item).or_else(|| fields::author(item.child("source")?)),
        summary,
        content,
        image: media::image(item, &base),
        categories: fields::categories(item),
        comments_url: comments_url(item, &page_base),
        original_url: original_url(item, &base),
        podcast: podcast::episode(item, &enclosures, &base),
        enclosures,
        pictures,
        ..ParsedEntry::default()
    };
    entry.extensions = extensions::of_item(item, &entry, &base);
    entry.published = date(item, PUBLISHED, &mut entry);
    entry.updated = date(item, UPDATED, &mut entry);
    Some(entry)
}

pub(super) fn page(item: Element, format: FeedFormat, base: &Base) -> Option<String> {
    links::page(item, base).or_else(|| permalink(item, format, base))
}

/// Atom's link to replies may also lead to a feed of them, which is no page to show.
/// A link such as `#comments` is relative to the post's `page`.
fn comments_url(item: Element, page: &Base) -> Option<String> {
    let is_page = |link: &Element| link.attribute("type").is_some_and(|one| one.contains("html"));
    // Some publishers put the number of comments here, or a word about them.
    let is_link = |comments: &Element| comments.text().contains(['/', '#', '?']);
    let replies = links::with_relation(item, "replies").filter(is_page);
    let mut links = item.named(Plain, "comments").filter(is_link).chain(replies);
    links.find_map(|link| links::target(link, page))
}

/// FeedBurner began this, and other proxies have the same name in namespaces of their own.
fn original_url(item: Element, base: &Base) -> Option<String> {
    item.children().filter(|child| child.is("origLink")).find_map(|link| links::target(link, base))
}

fn guid(item: Element) -> Option<String> {
    let stated = find(item, GUID).find_map(|guid| fields::line(&guid.text()));
    stated.or_else(|| fields::line(&item.attribute("about")?))
}

/// An id stands in for a missing link if it claims to be one, or else looks like one.
fn permalink(item: Element, format: FeedFormat, base: &Base) -> Option<String> {
    let id = find(item, GUID).next()?;
    let claim = id.attribute("isPermaLink").map(|claim| claim.eq_ignore_ascii_case("true"));
    let text = id.text();
    let is_path = format == FeedFormat::Rss && text.trim_start().starts_with('/');
    let is_url = is_path || Base::default().web_url(&text).is_some();
    if claim.unwrap_or(is_url) { base.resolve(&text) } else { None }
}

fn date(item: Element, places: &'static [QualifiedName], entry: &mut ParsedEntry) -> Option<Time> {
    find(item, places).find_map(|date| entry.read_date(&date.text()))
}

/// The summary and the content. An RSS description that stands alone is the post itself.
fn texts(
    item: Element,
    format: FeedFormat,
    page: &Base,
    base: &Base,
) -> (Option<Html>, Option<Html>) {
    let read = |text: Element| {
        let base = if text.attribute("base").is_some() { base.within(text) } else { page.clone() };
        fields::content(text, base)
    };
    let summary = find(item, SUMMARY).chain(media::find(item, "description")).find_map(read);
    match find(item, CONTENT).find_map(read) {
        Some(content) => (summary, Some(content)),
        None if format == FeedFormat::Rss => (None, summary),
        None => (summary.clone(), summary),
    }
}
