//! Enclosures and images: RSS, Atom, podcasts and [Media RSS](https://www.rssboard.org/media-rss).

use std::iter::once;

use itertools::Itertools;

use super::Enclosure;
use super::fields::line;
use super::limits::MAX_LISTED;
use super::links::{self, Base};
use crate::xml::Element;
use crate::xml::Namespace::{Itunes, Media, Plain};

pub(super) fn enclosures(item: Element, base: &Base) -> Vec<Enclosure> {
    let files = attachments(item).chain(find(item, "content").filter(|&one| !is_image(one)));
    let enclosures = files.filter_map(|file| {
        let length = file.attribute("length").or_else(|| file.attribute("fileSize"));
        Some(Enclosure {
            url: address(file, base)?,
            media_type: file.attribute("type").and_then(|kind| line(&kind)),
            length: length.and_then(|length| Enclosure::length(&length)),
        })
    });
    enclosures.unique_by(|enclosure| enclosure.url.clone()).take(MAX_LISTED).collect()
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

/// Media elements stand in the item, in a group, or in the content that they describe.
pub(super) fn find<'a>(item: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    once(item)
        .chain(item.named(Media, "group"))
        .flat_map(|parent| once(parent).chain(parent.named(Media, "content")))
        .flat_map(move |parent| parent.named(Media, name))
}

fn is_image(file: Element) -> bool {
    if let Some(kind) = file.attribute("medium").or_else(|| file.attribute("type")) {
        return kind.starts_with("image");
    }
    let url = file.attribute("url").unwrap_or_default().to_ascii_lowercase();
    let path = url.split('?').next().unwrap_or_default();
    [".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif"].iter().any(|end| path.ends_with(end))
}

fn address(file: Element, base: &Base) -> Option<String> {
    let stated = ["url", "href", "resource"].into_iter().find_map(|name| file.attribute(name));
    if stated.is_none() && file.children().next().is_some() {
        return None;
    }
    base.within(file).resolve(&stated.unwrap_or_else(|| file.text()))
}

impl Enclosure {
    /// Publishers write 0 or -1 for a length that they do not know.
    pub(super) fn length(text: &str) -> Option<u64> {
        let length: i64 = text.trim().replace(',', "").parse().ok()?;
        u64::try_from(length).ok().filter(|&length| length > 0)
    }
}
