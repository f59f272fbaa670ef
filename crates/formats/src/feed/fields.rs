//! The kinds of text that feeds and entries share: titles, HTML, people and categories.

use std::borrow::Cow;

use data_encoding::BASE64_MIME_PERMISSIVE;
use itertools::Itertools;

use super::FeedFormat;
use super::html::{Html, to_text};
use super::limits::MAX_LISTED;
use super::links::Base;
use crate::text::one_line;
use crate::xml::Namespace::{self, Atom, DublinCore, Itunes, Media, Plain, Xhtml};
use crate::xml::{Element, unescape};

pub(super) type QualifiedName = (Namespace, &'static str);

const TITLE: &[QualifiedName] = &[
    (Plain, "title"),
    (Atom, "title"),
    (DublinCore, "title"),
    (Itunes, "title"),
    (Media, "title"),
];
const AUTHOR: &[QualifiedName] = &[
    (DublinCore, "creator"),
    (Plain, "author"),
    (Atom, "author"),
    (DublinCore, "author"),
    (Itunes, "author"),
];
/// A paper in physics may have 5,000 authors.
const MAX_NAMES_BYTES: usize = 256 * 1024;
const CATEGORY: &[QualifiedName] =
    &[(Plain, "category"), (Atom, "category"), (DublinCore, "subject"), (Media, "category")];

/// The children of `parent` that are among `fields`, in the order of `fields`.
pub(super) fn find<'a>(
    parent: Element<'a>,
    fields: &'static [QualifiedName],
) -> impl Iterator<Item = Element<'a>> {
    fields.iter().flat_map(move |&(namespace, name)| parent.named(namespace, name))
}

pub(super) fn line(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|line| !line.is_empty())
}

pub(super) fn attribute_line(element: Element, name: &str) -> Option<String> {
    line(&element.attribute(name)?)
}

/// What the content of an element is (<https://www.rfc-editor.org/rfc/rfc4287#section-3.1>).
enum TypedText<'a> {
    Plain(Cow<'a, str>),
    Html(String),
    /// It has no type, or an unknown one.
    Unstated,
}

fn text(element: Element<'_>) -> TypedText<'_> {
    let kind = element.attribute("type").unwrap_or_default().to_ascii_lowercase();
    let mode = element.attribute("mode").unwrap_or_default();
    let is_binary = kind.contains('/') && !kind.starts_with("text/") && !kind.contains("xml");
    if mode == "base64" || (is_binary && mode.is_empty()) {
        let encoded = element.text().replace(char::is_whitespace, "");
        let bytes = BASE64_MIME_PERMISSIVE.decode(encoded.as_bytes()).unwrap_or_default();
        let text = String::from_utf8(bytes).unwrap_or_default();
        return if kind.contains("plain") {
            TypedText::Plain(text.into())
        } else {
            TypedText::Html(text)
        };
    }
    let is_xhtml = kind.contains("xhtml") || element.namespace() == Xhtml;
    match &*kind {
        _ if is_xhtml && mode != "escaped" => {
            TypedText::Html(without_wrapper(element).inline_html())
        }
        "text" | "plain" | "text/plain" => TypedText::Plain(element.text()),
        _ if kind.contains("html") => TypedText::Html(element.escaped_html()),
        _ => TypedText::Unstated,
    }
}

/// The `<div>` around XHTML is no part of it.
fn without_wrapper(element: Element<'_>) -> Element<'_> {
    let mut children = element.children();
    match (children.next(), children.next()) {
        (Some(div), None) if div.is("div") && div.text().trim() == element.text().trim() => div,
        _ => element,
    }
}

pub(super) fn title(parent: Element, format: FeedFormat) -> Option<String> {
    find(parent, TITLE).find_map(|title| plain_text(title, format))
}

/// The element's words on one line, whatever its type.
pub(super) fn plain_text(element: Element, format: FeedFormat) -> Option<String> {
    match text(element) {
        TypedText::Plain(text) => line(&text),
        TypedText::Html(source) => line(&to_text(&source)),
        TypedText::Unstated if format == FeedFormat::Atom => line(&element.text()),
        TypedText::Unstated => untyped_line(&element.escaped_html()),
    }
}

/// RSS never said whether its titles are HTML. `<b>Hi</b>` surely is, and `Vec<T>` is not.
fn untyped_line(text: &str) -> Option<String> {
    let signs = ["</", "/>", "<br>", "<BR>", "<img ", "<!--", "<![CDATA["];
    let has_attribute = |tag: &str| {
        tag.starts_with(char::is_alphabetic)
            && tag.split_once('>').is_some_and(|(inside, _)| inside.contains('='))
    };
    let is_html = text.contains('<')
        && (signs.iter().any(|sign| text.contains(sign))
            || text.split('<').skip(1).any(has_attribute));
    if is_html { line(&to_text(text)) } else { line(&unescape(text)) }
}

/// Text without a type is taken for HTML even in Atom, since that is what publishers put there.
pub(super) fn content(element: Element, base: Base) -> Option<Html> {
    match text(element) {
        TypedText::Plain(text) => Html::from_text(&text),
        TypedText::Html(source) => Html::non_empty(source, base),
        TypedText::Unstated => {
            let text = element.escaped_html();
            let is_prose = matches!(element.namespace(), Media | Itunes) && !text.contains('<');
            if is_prose { Html::from_text(&unescape(&text)) } else { Html::non_empty(text, base) }
        }
    }
}

/// All the authors from the best place that names any.
pub(super) fn author(parent: Element) -> Option<String> {
    AUTHOR
        .iter()
        .find_map(|&(namespace, name)| names(parent.named(namespace, name).filter_map(person)))
}

pub(super) fn names(people: impl Iterator<Item = String>) -> Option<String> {
    let mut bytes = 0;
    let fits = |name: &String| {
        bytes += name.len();
        bytes <= MAX_NAMES_BYTES
    };
    Some(people.take_while(fits).unique().join(", ")).filter(|names| !names.is_empty())
}

pub(super) fn person(element: Element) -> Option<String> {
    let part = |name| element.children().find(|child| child.is(name));
    match (part("name"), part("email")) {
        (None, None) => untyped_line(&element.escaped_html()).map(without_address),
        (name, email) => [name, email].into_iter().find_map(|part| untyped_line(&part?.text())),
    }
}

/// The name in `editor@example.org (Editor)`, `Editor (editor@example.org)` or `Editor <editor@example.org>`.
fn without_address(person: String) -> String {
    let parts = person.strip_suffix([')', '>']).and_then(|rest| rest.split_once(['(', '<']));
    let is_address = |part: &str| part.find('@').is_some_and(|at| at > 0) && !part.contains(' ');
    match parts.map(|(first, second)| (first.trim(), second.trim())) {
        Some((address, name) | (name, address)) if is_address(address) && !name.is_empty() => {
            name.to_owned()
        }
        _ => person,
    }
}

pub(super) fn categories(item: Element) -> Vec<String> {
    let names = find(item, CATEGORY).filter_map(|category| {
        let term = category.attribute("term").or_else(|| category.attribute("label"));
        untyped_line(&term.unwrap_or_else(|| category.text()))
    });
    names.unique().take(MAX_LISTED).collect()
}
