//! Which attributes hold URLs, and what a page wants with them.

use mannerly_policy::audit::Role;

use super::discover::is_feed_type;
use super::names::{Attribute, Element, is_among};
use super::tag::Tag;

const LOADED_RELATIONS: [&str; 8] = [
    "stylesheet",
    "icon",
    "apple-touch-icon",
    "apple-touch-icon-precomposed",
    "mask-icon",
    "manifest",
    "preload",
    "modulepreload",
];
const PREVIEW_IMAGES: [&str; 5] =
    ["og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"];
const WITH_BACKGROUND: [&str; 8] = ["body", "table", "thead", "tbody", "tfoot", "tr", "td", "th"];

/// What an attribute's value is.
pub(super) enum Value {
    Url(Role),
    Srcset,
    Css,
    Refresh,
}

/// `None` if it names nothing that a browser or a search engine would request.
pub(super) fn value_of(tag: &Tag, attribute: Attribute) -> Option<Value> {
    let role = match (attribute, tag.element) {
        (Attribute::XlinkHref, _) if tag.has(Attribute::Href) => return None,
        (Attribute::Href | Attribute::XlinkHref, Element::A | Element::Area) => Role::Link,
        (Attribute::Href | Attribute::XlinkHref, Element::SvgImage) => Role::Asset,
        (Attribute::Href, Element::Link) => role_of_link(tag)?,
        (Attribute::Src, _) => role_of_src(tag)?,
        (Attribute::Poster, Element::Video) | (Attribute::Data, Element::Object) => Role::Asset,
        (Attribute::Background, _) if is_among(tag.name.raw, &WITH_BACKGROUND) => Role::Asset,
        (Attribute::Content, Element::Meta) if tag.is(Attribute::HttpEquiv, "refresh") => {
            return Some(Value::Refresh);
        }
        (Attribute::Content, Element::Meta) if is_preview_image(tag) => Role::Preview,
        (Attribute::Srcset, Element::Img | Element::Source) => return Some(Value::Srcset),
        (Attribute::Imagesrcset, Element::Link) if tag.lists(Attribute::Rel, &["preload"]) => {
            return Some(Value::Srcset);
        }
        (Attribute::Style, _) => return Some(Value::Css),
        _ => return None,
    };
    Some(Value::Url(role))
}

fn role_of_src(tag: &Tag) -> Option<Role> {
    match tag.element {
        Element::Img | Element::Source | Element::Video | Element::Embedded => Some(Role::Asset),
        Element::Script if tag.is_script() => Some(Role::Asset),
        Element::Input if tag.is(Attribute::Type, "image") => Some(Role::Asset),
        Element::Frame | Element::Iframe if !tag.has(Attribute::Srcdoc) => Some(Role::Frame),
        _ => None,
    }
}

fn role_of_link(tag: &Tag) -> Option<Role> {
    let has_rel = |relations: &[&str]| tag.lists(Attribute::Rel, relations);
    if has_rel(&LOADED_RELATIONS) {
        Some(Role::Asset)
    } else if has_rel(&["canonical"]) {
        Some(Role::Canonical)
    } else if has_rel(&["prev", "next"]) {
        Some(Role::Neighbour)
    } else if has_rel(&["prefetch"]) || (has_rel(&["alternate"]) && is_feed(tag)) {
        Some(Role::Preview)
    } else if has_rel(&["alternate"]) && tag.has(Attribute::Hreflang) {
        Some(Role::Hreflang)
    } else {
        None
    }
}

/// Plain JSON is mostly an API, such as WordPress's, which may well refuse strangers.
fn is_feed(tag: &Tag) -> bool {
    tag.get(Attribute::Type).is_some_and(|kind| is_feed_type(&kind))
        && !tag.is(Attribute::Type, "application/json")
}

fn is_preview_image(tag: &Tag) -> bool {
    tag.lists(Attribute::Property, &PREVIEW_IMAGES) || tag.lists(Attribute::Name, &PREVIEW_IMAGES)
}
