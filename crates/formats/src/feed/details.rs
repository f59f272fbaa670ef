//! What a channel says of itself. Each table lists where a value may be found, best first.

use itertools::Itertools;

use super::fields::{self, QualifiedName, attribute_line, find};
use super::limits::{MAX_DESCRIPTION_BYTES, MAX_TITLE_BYTES};
use super::links::Base;
use super::{FeedDetails, FeedFormat, extensions, media, podcast};
use crate::text::shorten;
use crate::urls;
use crate::xml::Element;
use crate::xml::Namespace::{Atom, DublinCore, GooglePlay, Itunes, Media, Plain, WebFeeds};

const DESCRIPTION: &[QualifiedName] = &[
    (Plain, "description"),
    (Plain, "subtitle"),
    (Atom, "subtitle"),
    (Plain, "tagline"),
    (DublinCore, "description"),
    (Itunes, "summary"),
    (Itunes, "subtitle"),
    (GooglePlay, "description"),
    (Media, "description"),
];
const LANGUAGE: &[QualifiedName] = &[(Plain, "language"), (DublinCore, "language")];
/// A podcast's cover comes first, since RSS allows its own picture only 144 pixels.
const IMAGE: &[QualifiedName] = &[
    (Itunes, "image"),
    (Plain, "image"),
    (Plain, "logo"),
    (Atom, "logo"),
    (GooglePlay, "image"),
    (Media, "thumbnail"),
    (WebFeeds, "logo"),
];
const ICON: &[QualifiedName] = &[(Plain, "icon"), (Atom, "icon"), (WebFeeds, "icon")];
/// For a feed that names no author in the way of an entry.
const EDITOR: &[QualifiedName] = &[(GooglePlay, "author"), (Plain, "managingEditor")];
const COPYRIGHT: &[QualifiedName] = &[
    (Plain, "copyright"),
    (Plain, "rights"),
    (Atom, "rights"),
    (DublinCore, "rights"),
    (Media, "copyright"),
];

const MAX_CATEGORIES: usize = 100;
/// Of a category or a language.
const MAX_NAME_BYTES: usize = 256;

pub(super) fn read(
    root: Element,
    channel: Element,
    format: FeedFormat,
    base: &Base,
) -> FeedDetails {
    let text = |places| find(channel, places).find_map(|text| fields::plain_text(text, format));
    let picture = |image| picture(image, base);
    let xml_lang = || [channel, root].into_iter().find_map(|one| attribute_line(one, "lang"));
    // That is where RSS 1.0 has its picture.
    let beside_channel =
        if root.is("RDF") { root.named(Plain, "image").find_map(picture) } else { None };
    let details = FeedDetails {
        description: text(DESCRIPTION),
        language: text(LANGUAGE).or_else(xml_lang),
        image: beside_channel.or_else(|| find(channel, IMAGE).find_map(picture)),
        icon: find(channel, ICON).find_map(picture),
        author: fields::author(channel).or_else(|| find(channel, EDITOR).find_map(fields::person)),
        copyright: text(COPYRIGHT),
        categories: categories(channel),
        podcast: podcast::show(channel),
        extensions: extensions::of_channel(channel, base),
    };
    bounded(details)
}

fn picture(image: Element, base: &Base) -> Option<String> {
    // A cover's link belongs in an attribute. Text in its place is often no link at all.
    let is_misplaced = image.namespace() == Itunes && image.attribute("href").is_none();
    let base = if is_misplaced { &Base::default() } else { base };
    let url = media::address(image.child("url").unwrap_or(image), base)?;
    (!is_misplaced || base.web_url(&url).is_some()).then_some(url)
}

/// A show's categories may each have subcategories.
fn categories(channel: Element) -> Vec<String> {
    let of_show = channel.named(Itunes, "category").chain(channel.named(GooglePlay, "category"));
    let of_show = of_show.flat_map(|category| [category].into_iter().chain(category.children()));
    let names = of_show.filter_map(|category| attribute_line(category, "text"));
    fields::categories(channel).into_iter().chain(names).unique().take(MAX_CATEGORIES).collect()
}

/// Details are loaded for each feed of a list.
pub(super) fn bounded(details: FeedDetails) -> FeedDetails {
    let is_name = |name: &String| name.len() <= MAX_NAME_BYTES;
    let is_link = |link: &String| link.len() <= urls::MAX_LENGTH;
    FeedDetails {
        description: details.description.map(|text| shorten(text, MAX_DESCRIPTION_BYTES)),
        language: details.language.filter(is_name),
        image: details.image.filter(is_link),
        icon: details.icon.filter(is_link),
        author: details.author.map(|text| shorten(text, MAX_TITLE_BYTES)),
        copyright: details.copyright.map(|text| shorten(text, MAX_TITLE_BYTES)),
        categories: details.categories.into_iter().filter(is_name).take(MAX_CATEGORIES).collect(),
        ..details
    }
}
