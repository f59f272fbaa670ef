//! Enclosures and images: RSS, Atom, podcasts and [Media RSS](https://www.rssboard.org/media-rss).

use std::collections::hash_map::{Entry, HashMap};
use std::iter::once;

use super::fields::{self, attribute_line};
use super::limits::{MAX_DESCRIPTION_BYTES, MAX_LISTED};
use super::links::{self, Base};
use super::{Enclosure, FeedFormat, numbers};
use crate::text::shorten;
use crate::xml::Element;
use crate::xml::Namespace::{Itunes, Media, Plain};

/// So many of an item's media get a copy of the text that stands beside them.
const MAX_SHARING_A_TEXT: usize = 32;

/// An item's enclosures, and the pictures of Media RSS that are not among them.
pub(super) fn files_and_pictures(item: Element, base: &Base) -> (Vec<Enclosure>, Vec<Enclosure>) {
    let mut list = FileList::default();
    list.extend(attachments(item).filter_map(|file| attachment(file, base)));
    let mut pictures = Vec::new();
    for (index, (parent, element)) in contents(item).enumerate() {
        let around: &[_] = if index < MAX_SHARING_A_TEXT { &[parent, item] } else { &[] };
        match content(element, around, base) {
            Some(file) if !is_image(element) => list.extend([file]),
            Some(picture) if pictures.len() < MAX_LISTED => {
                pictures.push(Enclosure { medium: Some("image".to_owned()), ..picture });
            }
            _ => {}
        }
    }
    let file_count = list.files.len();
    list.extend(pictures);
    let pictures = list.files.split_off(file_count);
    (list.files, pictures)
}

/// Each URL once.
#[derive(Default)]
struct FileList {
    files: Vec<Enclosure>,
    indexes: HashMap<String, usize>,
}

impl FileList {
    /// A file that is named again takes the texts and sizes that it lacked.
    fn extend(&mut self, files: impl IntoIterator<Item = Enclosure>) {
        for file in files {
            match self.indexes.entry(file.url.clone()) {
                Entry::Occupied(index) => {
                    let first = &mut self.files[*index.get()];
                    first.title = first.title.take().or(file.title);
                    first.description = first.description.take().or(file.description);
                    first.width = first.width.or(file.width);
                    first.height = first.height.or(file.height);
                    first.duration_seconds = first.duration_seconds.or(file.duration_seconds);
                }
                Entry::Vacant(index) if self.files.len() < MAX_LISTED => {
                    index.insert(self.files.len());
                    // Most entries that have a file have only one.
                    self.files.reserve_exact(usize::from(self.files.is_empty()));
                    self.files.push(file);
                }
                Entry::Vacant(_) => {}
            }
        }
    }
}

fn attachment(file: Element, base: &Base) -> Option<Enclosure> {
    let length = file.attribute("length").or_else(|| file.attribute("fileSize"));
    let number = |name, read: fn(&str) -> Option<u32>| read(&file.attribute(name)?);
    Some(Enclosure {
        url: address(file, base)?,
        media_type: attribute_line(file, "type"),
        length: length.and_then(|length| numbers::bytes(&length)),
        title: attribute_line(file, "title"),
        width: number("width", numbers::size),
        height: number("height", numbers::size),
        duration_seconds: number("duration", numbers::duration_seconds),
        ..Enclosure::default()
    })
}

/// A text that stands in an element `around` it holds for a content that has none of its own.
fn content(content: Element, around: &[Element], base: &Base) -> Option<Enclosure> {
    let text = |name| {
        let mut texts = once(&content).chain(around).flat_map(|parent| parent.named(Media, name));
        let text = texts.find_map(|text| fields::plain_text(text, FeedFormat::Rss))?;
        Some(shorten(text, MAX_DESCRIPTION_BYTES))
    };
    let file = attachment(content, base)?;
    Some(Enclosure {
        medium: attribute_line(content, "medium"),
        title: text("title").or(file.title),
        description: text("description"),
        ..file
    })
}

pub(super) fn image(item: Element, base: &Base) -> Option<String> {
    let pictures = find(item, "content").chain(attachments(item)).filter(|&one| is_image(one));
    let plain = item.named(Plain, "image").map(|image| image.child("url").unwrap_or(image));
    find(item, "thumbnail")
        .chain(item.named(Itunes, "image"))
        .chain(pictures)
        .chain(plain.filter(|image| image.children().next().is_none()))
        .find_map(|image| address(image, base))
}

fn attachments(item: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    let enclosures = item.children().filter(|child| child.is("enclosure"));
    enclosures.chain(links::with_relation(item, "enclosure"))
}

/// Each `media:content`, after the element that it stands in.
fn contents(item: Element<'_>) -> impl Iterator<Item = (Element<'_>, Element<'_>)> {
    parents(item).flat_map(|parent| parent.named(Media, "content").map(move |one| (parent, one)))
}

pub(super) fn find<'a>(item: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    parents(item).flat_map(move |parent| parent.named(Media, name))
}

/// Media elements stand in the item, in a group, or in the content that they describe.
fn parents(item: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    once(item)
        .chain(item.named(Media, "group"))
        .flat_map(|parent| once(parent).chain(parent.named(Media, "content")))
}

fn is_image(file: Element) -> bool {
    if let Some(kind) = file.attribute("medium").or_else(|| file.attribute("type")) {
        return kind.starts_with("image");
    }
    let url = file.attribute("url").unwrap_or_default().to_ascii_lowercase();
    let path = url.split('?').next().unwrap_or_default();
    [".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif"].iter().any(|end| path.ends_with(end))
}

pub(super) fn address(file: Element, base: &Base) -> Option<String> {
    let stated = ["url", "href", "resource"].into_iter().find_map(|name| file.attribute(name));
    if stated.is_none() && file.children().next().is_some() {
        return None;
    }
    base.within(file).resolve(&stated.unwrap_or_else(|| file.text()))
}
