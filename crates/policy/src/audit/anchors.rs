//! The places in a page that a fragment can lead to.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// <https://url.spec.whatwg.org/#fragment-percent-encode-set>
const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Stands for an `id`, or the `name` of an `<a>`. Databases depend on it.
///
/// Two names that share one can hide a dead fragment, and never raise a false alarm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Anchor([u8; 4]);

impl Anchor {
    pub fn named(name: &str) -> Self {
        Self((xxh3_64(name.as_bytes()) as u32).to_le_bytes())
    }

    /// Whether a link with this fragment arrives on a page with these anchors, which are sorted.
    pub fn is_among(fragment: &str, anchors: &[Self]) -> bool {
        let is_there = |anchor: &Self| anchors.binary_search(anchor).is_ok();
        Self::wanted_by(fragment).is_none_or(|wanted| wanted.iter().any(is_there))
    }

    /// The anchors of which a page must have one, or `None` if any page will do.
    // https://html.spec.whatwg.org/multipage/browsing-the-web.html#the-indicated-part-of-the-document
    fn wanted_by(fragment: &str) -> Option<[Self; 2]> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if fragment.len() > "top".len() && fragment.bytes().all(is_plain) {
            return Some([Self::named(fragment); 2]);
        }
        // What follows `:~:` quotes the page's text, and `#/…` or `#!…` is for a script's router.
        let fragment = fragment.split_once(":~:").map_or(fragment, |(before, _)| before);
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let is_route = fragment.starts_with(['/', '!']);
        if fragment.is_empty() || is_route || decoded.eq_ignore_ascii_case("top") {
            return None;
        }
        let encoded = std::borrow::Cow::from(utf8_percent_encode(fragment, FRAGMENT));
        Some([Self::named(&encoded), Self::named(&decoded)])
    }
}

/// All of one page, sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchors(Vec<Anchor>);

impl Anchors {
    pub fn new(mut anchors: Vec<Anchor>) -> Self {
        anchors.sort_unstable();
        anchors.dedup();
        Self(anchors)
    }

    /// Whether a link with this fragment, as it is written, arrives.
    pub fn has(&self, fragment: &str) -> bool {
        Anchor::is_among(fragment, &self.0)
    }

    pub fn as_slice(&self) -> &[Anchor] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_is_found_as_a_browser_finds_it() {
        let anchors = Anchors::new(["Intro", "café", "a%20b", "50%"].map(Anchor::named).into());
        let arriving =
            ["", "TOP", "Intro", "café", "caf%C3%a9", "a b", "50%", ":~:text=x", "Intro:~:text=x"];
        for fragment in arriving.into_iter().chain(["/route", "!route"]) {
            assert!(anchors.has(fragment), "{fragment}");
        }
        for fragment in ["intro", "cafe", "topic", "gone:~:text=x"] {
            assert!(!anchors.has(fragment), "{fragment}");
        }
    }
}
