//! Character and entity references. HTML's names are known too, since feeds use them undeclared.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};
use quick_xml::escape::resolve_xml_entity;
use web_atoms::{C1_REPLACEMENTS, NAMED_ENTITIES};

use super::Repair;
use crate::text::is_control;

const MAX_NAME_BYTES: usize = 64;

/// Replaces references. A `&` that begins none stays, so `?a=1&copy=2` is left whole.
pub(crate) fn unescape(raw: &str) -> Cow<'_, str> {
    if memchr(b'&', raw.as_bytes()).is_none() {
        return Cow::Borrowed(raw);
    }
    let mut text = String::with_capacity(raw.len());
    let mut copied = 0;
    let mut before = "";
    for (at, name) in references(raw) {
        let Some(mut characters) = resolve(name) else { continue };
        if copied == at
            && let Some(whole) = surrogate_pair(before, name)
        {
            text.pop();
            characters[0] = whole;
        }
        before = name;
        text.push_str(&raw[copied..at]);
        text.extend(characters.into_iter().filter(|&c| !is_control(c)));
        copied = at + name.len() + "&;".len();
    }
    text.push_str(&raw[copied..]);
    Cow::Owned(text)
}

/// The offset of each `&`, and the name up to its `;`, which is empty if there is none.
pub(super) fn references(raw: &str) -> impl Iterator<Item = (usize, &str)> {
    memchr_iter(b'&', raw.as_bytes()).map(|at| {
        let after = &raw[at + 1..];
        let end = after.bytes().take(MAX_NAME_BYTES).position(|b| matches!(b, b';' | b'&' | b' '));
        let end = end.filter(|&end| after.as_bytes()[end] == b';');
        (at, &after[..end.unwrap_or(0)])
    })
}

/// Why a strict XML parser would refuse the reference, if it would.
pub(super) fn fault(name: &str) -> Option<Repair> {
    match resolve(name) {
        None => Some(Repair::BareAmpersand),
        Some(_) if name.starts_with('#') || predefined(name).is_some() => None,
        Some(_) => Some(Repair::HtmlEntity),
    }
}

/// One or two characters; NUL stands for no second one.
fn resolve(name: &str) -> Option<[char; 2]> {
    if let Some(character) = predefined(name).or_else(|| numeric(name)) {
        return Some([character, '\0']);
    }
    let &(first, second) = NAMED_ENTITIES.get(format!("{name};").as_str())?;
    Some([char::from_u32(first)?, char::from_u32(second)?])
}

pub(super) fn predefined(name: &str) -> Option<char> {
    resolve_xml_entity(name)?.chars().next()
}

fn code(name: &str) -> Option<u32> {
    let digits = name.strip_prefix('#')?;
    match digits.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}

/// Programs that escape UTF-16 unit by unit write an emoji as two references.
fn surrogate_pair(high: &str, low: &str) -> Option<char> {
    let unit = |name| u16::try_from(code(name)?).ok();
    char::decode_utf16([unit(high)?, unit(low)?]).next()?.ok().filter(|c| c.len_utf16() == 2)
}

fn numeric(name: &str) -> Option<char> {
    let code = code(name)?;
    // `&#146;` means a Windows apostrophe: https://html.spec.whatwg.org/#numeric-character-reference-end-state
    let windows = code.checked_sub(0x80).and_then(|index| *C1_REPLACEMENTS.get(index as usize)?);
    Some(windows.or(char::from_u32(code)).unwrap_or(char::REPLACEMENT_CHARACTER))
}
