//! How much a page has to read and to follow, which tells a real page from what stands in for one.

use super::names::{Attribute, Element};
use super::nesting::Nesting;
use super::not_found;
use super::short_text::ShortText;
use super::tag::Tag;

/// In characters of prose. An error page has less, and so nothing more is measured.
const LONG_PROSE: usize = 1000;
const MOST_PROSE_TO_SIGN_IN: usize = 500;
/// Room for a menu of languages.
const MOST_LINKS_TO_SIGN_IN: usize = 40;
/// The ids of the elements that frameworks draw into.
const MOUNT_POINTS: [&str; 4] = ["root", "app", "__next", "__nuxt"];
const WAITING_WORDS: [&str; 8] = [
    "loading",
    "please wait",
    "wird geladen",
    "chargement",
    "cargando",
    "carregando",
    "загрузка",
    "加载中",
];

/// What a browser that runs scripts shows before any has run.
#[derive(Default)]
pub(super) struct Content {
    /// Characters other than white space, outside links, lists of options and the periphery.
    prose: usize,
    links: usize,
    /// The start of all text, kept while there is no link.
    opening: ShortText,
    /// The text of the first `<h1>`.
    heading: ShortText,
    has_heading: bool,
    has_media: bool,
    has_drawing: bool,
    has_frames: bool,
    has_mount_point: bool,
    asks_for_password: bool,
    in_heading: bool,
    in_link: bool,
    in_option: bool,
}

impl Content {
    /// Whether the page is so long that nothing which follows could change an answer.
    pub fn is_long(&self) -> bool {
        self.prose >= LONG_PROSE
    }

    pub fn start_tag(&mut self, tag: &Tag, nesting: &Nesting) {
        self.in_option = tag.element == Element::Option;
        self.has_mount_point |= tag.lists(Attribute::Id, &MOUNT_POINTS);
        match tag.element {
            Element::A | Element::Area => {
                let is_link = tag.has(Attribute::Href) || tag.has(Attribute::XlinkHref);
                self.links += usize::from(is_link);
                self.in_link = is_link && tag.element == Element::A && !tag.closes_itself;
            }
            Element::H1 => {
                self.in_heading = !self.has_heading;
                self.has_heading = true;
            }
            Element::Block if self.in_heading => self.heading.push_space(),
            Element::Input if !tag.is(Attribute::Type, "hidden") => {
                self.has_media = true;
                self.asks_for_password |= is_password_field(tag) && !nesting.in_periphery();
            }
            Element::Img
            | Element::Video
            | Element::Embedded
            | Element::Object
            | Element::Canvas => {
                self.has_media = true;
            }
            Element::Svg => self.has_drawing = true,
            Element::Frame | Element::Iframe => self.has_frames = true,
            _ => {}
        }
    }

    pub fn end_tag(&mut self, element: Element) {
        self.in_option = false;
        self.in_link &= element != Element::A;
        self.in_heading &= element != Element::H1;
    }

    pub fn text(&mut self, raw: &str, nesting: &Nesting) {
        if self.links == 0 {
            self.opening.push_raw(raw);
        }
        if self.in_heading {
            self.heading.push_raw(raw);
        }
        if !self.in_link && !self.in_option && !nesting.in_periphery() {
            self.prose += printed_characters(raw);
        }
    }

    /// Whether it has nothing to read, see or follow, other than a request to wait.
    pub fn is_blank(&self) -> bool {
        if self.links > 0 || self.has_frames || self.opening.is_full() {
            return false;
        }
        // Where a framework is about to draw, a drawing is a spinner.
        let shows_something = self.has_media || (self.has_drawing && !self.has_mount_point);
        (self.opening.is_empty() && !shows_something) || is_placeholder(self.opening.as_str())
    }

    pub fn is_sign_in_form(&self) -> bool {
        self.asks_for_password
            && self.prose <= MOST_PROSE_TO_SIGN_IN
            && self.links <= MOST_LINKS_TO_SIGN_IN
    }

    pub fn says_not_found(&self, title: &str) -> bool {
        !self.is_long()
            && (not_found::is_in_title(title) || not_found::is_phrase(self.heading.as_str()))
    }
}

fn is_password_field(input: &Tag) -> bool {
    input.is(Attribute::Type, "password")
        && !input.lists(Attribute::Autocomplete, &["new-password"])
}

fn printed_characters(text: &str) -> usize {
    let starts_one = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xc0..);
    text.bytes().filter(starts_one).count()
}

fn is_placeholder(text: &str) -> bool {
    let text = text.to_lowercase();
    let text = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_waiting = |word: &&str| text.starts_with(word) || text.contains(&format!(" {word}"));
    (text.split(' ').count() <= 4 && WAITING_WORDS.iter().any(is_waiting))
        || text.contains("enable javascript")
        || text.contains("requires javascript")
}
