//! Media that a page's script would load, once the reader has scrolled to them.

use super::tags::StartTag;

const SRC: [&str; 9] = [
    "data-src",
    "data-lazy-src",
    "data-original",
    "data-lazy",
    "data-actualsrc",
    "data-cfsrc",
    "data-echo",
    "data-ezsrc",
    "data-pagespeed-lazy-src",
];
const SRCSET: [&str; 2] = ["data-srcset", "data-lazy-srcset"];

/// Far quicker than the tokenizer, and false for most posts.
pub(super) fn may_be_in(html: &str) -> bool {
    let is_lazy = |rest: &str| {
        let end = rest.bytes().take(32).position(|byte| byte == b'=' || byte == b' ');
        end.is_some_and(|end| SRC.contains(&&rest[..end]) || SRCSET.contains(&&rest[..end]))
    };
    memchr::memmem::find_iter(html.as_bytes(), "data-").any(|at| is_lazy(&html[at..]))
}

/// The attributes that the script would set.
pub(super) fn loaded(tag: &StartTag) -> impl Iterator<Item = (&'static str, &str)> {
    let src = source(tag).filter(|&src| Some(src) != tag.attribute("src"));
    let values =
        [("src", src), ("srcset", first(tag, &SRCSET)), ("poster", first(tag, &["data-poster"]))];
    values.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

/// What the element shows in the end, unless it has nothing but a placeholder.
pub(super) fn source(tag: &StartTag) -> Option<&str> {
    let first_of_set = || {
        let set = first(tag, &SRCSET).or_else(|| first(tag, &["srcset"]))?;
        Some(set.split_ascii_whitespace().next()?.trim_end_matches(','))
    };
    let stated = first(tag, &SRC).or_else(|| first(tag, &["src"]));
    if tag.name == "img" { stated.or_else(first_of_set) } else { stated }
}

fn first<'a>(tag: &'a StartTag, names: &[&str]) -> Option<&'a str> {
    let mut values = names.iter().filter_map(|name| tag.attribute(name));
    // A flag such as `data-lazy="true"` is no link.
    values.find(|value| !value.starts_with("data:") && value.contains(['/', '.']))
}
