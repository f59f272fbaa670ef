//! What a feed says in other vocabularies, passed on as data.

use std::collections::BTreeMap;

use super::fields::{QualifiedName, line};
use super::json_value::JsonValue;
use super::links::Base;
use super::memory::{attribute_bytes, element_bytes};
use super::{Extension, Html, ParsedEntry, media};
use crate::text::is_control;
use crate::xml::Element;
use crate::xml::Namespace::{
    Atom, Content, DublinCore, Itunes, Media, Plain, Podcast, Podlove, Tombstones, Xhtml,
};

/// The memory for the extensions of one entry, or of the feed itself.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 8;
/// More could never fit.
const MAX_ELEMENTS: usize = MAX_BYTES / size_of::<Extension>();
const LINK_ATTRIBUTES: [&str; 5] = ["url", "href", "src", "img", "image"];

/// These have become fields.
const READ_IN_ITEM: &[QualifiedName] = &[
    (Content, "encoded"),
    (DublinCore, "creator"),
    (DublinCore, "date"),
    (DublinCore, "description"),
    (DublinCore, "subject"),
    (DublinCore, "title"),
    (Itunes, "duration"),
    (Itunes, "episode"),
    (Itunes, "episodeType"),
    (Itunes, "explicit"),
    (Itunes, "image"),
    (Itunes, "season"),
    (Itunes, "summary"),
    (Media, "description"),
    (Media, "title"),
    (Podcast, "alternateEnclosure"),
    (Podcast, "chapters"),
    (Podcast, "transcript"),
    (Podlove, "chapters"),
];
/// Of those, the ones that are read only for want of a better text.
const SPARE_TEXTS: &[QualifiedName] =
    &[(DublinCore, "description"), (Itunes, "summary"), (Media, "description"), (Media, "title")];
const READ_IN_CHANNEL: &[QualifiedName] = &[
    (DublinCore, "creator"),
    (DublinCore, "language"),
    (Itunes, "author"),
    (Itunes, "complete"),
    (Itunes, "explicit"),
    (Itunes, "image"),
    (Itunes, "new-feed-url"),
    (Itunes, "type"),
    (Tombstones, "deleted-entry"),
];

/// `entry` has the item's fields.
pub(super) fn of_item(item: Element, entry: &ParsedEntry, base: &Base) -> Vec<Extension> {
    let others = item.children().filter(|&child| {
        is_foreign(child, item) && (is_unread(child) || was_passed_over(child, entry, base))
    });
    those_that_fit(others, |child, room| room.element(child, base, MAX_DEPTH))
}

pub(super) fn of_channel(channel: Element, base: &Base) -> Vec<Extension> {
    let others = channel.children().filter(|&child| is_foreign(child, channel));
    let unread = others.filter(|&child| !is_listed(child, READ_IN_CHANNEL));
    those_that_fit(unread, |child, room| room.element(child, base, MAX_DEPTH))
}

/// <https://www.jsonfeed.org/version/1.1/#extensions-a-name-extensions-a>
pub(super) fn of_object(object: JsonValue) -> Vec<Extension> {
    let members = object.members_starting_with("_", MAX_ELEMENTS);
    those_that_fit(each_of_lists(&members), |(key, value), room| room.value(key, value, MAX_DEPTH))
}

fn is_foreign(child: Element, parent: Element) -> bool {
    ![Plain, Atom, Xhtml, parent.namespace()].contains(&child.namespace())
}

fn is_listed(element: Element, names: &[QualifiedName]) -> bool {
    names.iter().any(|&(namespace, name)| element.namespace() == namespace && element.is(name))
}

fn holds_media(element: Element) -> bool {
    is_listed(element, &[(Media, "group"), (Media, "content")])
}

/// A medium has become an enclosure, and is passed on only for the sake of what else it holds.
fn is_unread(element: Element) -> bool {
    if holds_media(element) {
        return element.children().any(is_unread);
    }
    !(is_listed(element, READ_IN_ITEM) || element.is("origLink") || element.is("enclosure"))
}

/// Its field has room for one value, and took another.
fn was_passed_over(element: Element, entry: &ParsedEntry, base: &Base) -> bool {
    if is_listed(element, &[(Itunes, "image")]) {
        return media::address(element, base).is_some_and(|url| Some(url) != entry.image);
    }
    if !is_listed(element, SPARE_TEXTS) {
        return false;
    }
    let bodies = entry.summary.iter().chain(&entry.content).map(Html::source);
    let media = entry.enclosures.iter().chain(&entry.pictures);
    let lines = media.flat_map(|one| [&one.title, &one.description]).chain([&entry.title]);
    let mut held = bodies.chain(lines.flatten().map(String::as_str));
    let text = element.text();
    let is_same = |other: &str| other.split_whitespace().eq(text.split_whitespace());
    !is_same("") && !held.any(is_same)
}

/// A list becomes one extension for each of its values, as in XML.
fn each_of_lists<'a>(
    members: &'a [(String, JsonValue<'a>)],
) -> impl Iterator<Item = (&'a str, JsonValue<'a>)> {
    members.iter().flat_map(|(key, value)| {
        value.list(MAX_ELEMENTS).into_iter().map(move |value| (key.as_str(), value))
    })
}

/// Each is whole or left out, since a part could mean something else.
fn those_that_fit<T>(
    sources: impl Iterator<Item = T>,
    read: impl Fn(T, &mut Room) -> Option<Extension>,
) -> Vec<Extension> {
    let mut room = Room(MAX_BYTES);
    let mut extensions = Vec::new();
    for source in sources.take(MAX_ELEMENTS) {
        let mut left = room;
        if let Some(extension) = read(source, &mut left) {
            extensions.push(extension);
            room = left;
        }
    }
    extensions.shrink_to_fit();
    extensions
}

/// The bytes that extensions may still take. Its methods give `None` for what does not fit.
#[derive(Clone, Copy)]
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Option<()> {
        self.0 = self.0.checked_sub(bytes)?;
        Some(())
    }

    fn element(&mut self, element: Element, base: &Base, levels: usize) -> Option<Extension> {
        if element.is_oversized() {
            return None;
        }
        let levels = levels.checked_sub(1)?;
        let mut extension = Extension {
            namespace: element.namespace_address(),
            name: element.name().to_owned(),
            text: element.has_own_text().then(|| trimmed(&element.text())).flatten(),
            ..Extension::default()
        };
        self.take(element_bytes(&extension))?;
        extension.attributes.0 = self.attributes(element, base)?;
        let is_medium = holds_media(element);
        for child in element.children().filter(|&child| !is_medium || is_unread(child)) {
            extension.children.push(self.element(child, base, levels)?);
        }
        extension.children.shrink_to_fit();
        Some(extension)
    }

    fn attributes(&mut self, element: Element, base: &Base) -> Option<BTreeMap<String, String>> {
        let mut attributes = BTreeMap::new();
        for (name, value) in element.attributes() {
            let is_link = LINK_ATTRIBUTES.iter().any(|link| link.eq_ignore_ascii_case(name));
            let Some(value) = (if is_link { base.resolve(&value) } else { line(&value) }) else {
                continue;
            };
            self.take(attribute_bytes(attributes.len(), name, &value))?;
            attributes.entry(name.to_owned()).or_insert(value);
        }
        Some(attributes)
    }

    fn value(&mut self, key: &str, value: JsonValue, levels: usize) -> Option<Extension> {
        let levels = levels.checked_sub(1)?;
        let mut extension = Extension {
            name: line(key).unwrap_or_default(),
            text: value.scalar().and_then(|text| trimmed(&text)),
            ..Extension::default()
        };
        self.take(element_bytes(&extension))?;
        let members = if value.is_list() {
            vec![(key.to_owned(), value)]
        } else {
            value.members_starting_with("", MAX_ELEMENTS)
        };
        for (key, value) in each_of_lists(&members) {
            extension.children.push(self.value(key, value, levels)?);
        }
        extension.children.shrink_to_fit();
        Some(extension)
    }
}

/// It keeps its lines, which may be those of Markdown.
fn trimmed(text: &str) -> Option<String> {
    let mut text = text.trim().to_owned();
    text.retain(|c| !is_control(c));
    Some(text).filter(|text| !text.is_empty())
}
