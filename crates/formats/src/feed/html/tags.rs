//! HTML as a row of tags and text, read as its author meant it.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};
use memchr::memmem;

/// What follows one of these is hidden, or is no markup, up to its end tag.
const SWALLOWING: [&str; 12] = [
    "audio", "details", "iframe", "noembed", "noframes", "script", "style", "template", "textarea",
    "title", "video", "xmp",
];
/// Those after so many are not looked at.
const MAX_ATTRIBUTES: usize = 64;

pub(super) enum HtmlToken<'a> {
    Start(&'a StartTag),
    End { name: &'a str, span: Range<usize> },
    Text(&'a str),
}

#[derive(Default)]
pub(super) struct StartTag {
    /// In lower case.
    pub name: String,
    pub span: Range<usize>,
    attributes: Vec<(String, String)>,
    /// It ends in `/>`, which a browser heeds only in SVG and MathML.
    pub closes_itself: bool,
    /// It is meant to be empty, but a browser would take all that follows for its content.
    pub lacks_end_tag: bool,
}

impl StartTag {
    /// The trimmed value, which may be empty.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim())
    }

    fn is_meant_to_be_empty(&self, ends: &LastEndTags) -> bool {
        let Some(index) = swallowing_index(self.name.as_bytes()) else { return false };
        // Without a source of their own, these were only cut short.
        let needs_content =
            matches!(&*self.name, "audio" | "video" | "details" | "script" | "style")
                && self.attribute("src").is_none();
        self.closes_itself || (ends[index] < self.span.end && !needs_content)
    }

    fn state_of_content(&self) -> Option<State> {
        match &*self.name {
            _ if self.lacks_end_tag => None,
            "script" => Some(State::ScriptData),
            "textarea" | "title" => Some(State::RcData),
            "iframe" | "noembed" | "noframes" | "style" | "xmp" => Some(State::RawText),
            _ => None,
        }
    }
}

pub(super) fn may_swallow(name: &str) -> bool {
    SWALLOWING.contains(&name)
}

fn swallowing_index(name: &[u8]) -> Option<usize> {
    SWALLOWING.iter().position(|one| one.as_bytes().eq_ignore_ascii_case(name))
}

/// The offset of the last end tag of each swallowing element, or 0.
type LastEndTags = [usize; SWALLOWING.len()];

fn last_end_tags(html: &str) -> LastEndTags {
    let mut ends = LastEndTags::default();
    for at in memmem::find_iter(html.as_bytes(), "</") {
        if let Some(index) = swallowing_index(name_at_start(&html[at + 2..]).as_bytes()) {
            ends[index] = at;
        }
    }
    ends
}

/// The name of the tag whose `<` or `</` stands just before `rest`.
pub(super) fn name_at_start(rest: &str) -> &str {
    let ends_name = |byte: u8| byte.is_ascii_whitespace() || b"/<>".contains(&byte);
    &rest[..rest.bytes().position(ends_name).unwrap_or(rest.len())]
}

/// The content of `<noscript>` is read as markup, as in a browser that runs no scripts.
pub(super) fn for_each_token(html: &str, mut visit: impl FnMut(HtmlToken)) {
    let ends = last_end_tags(html);
    let mut tag = StartTag::default();
    let mut attribute_count = 0;
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag.name.clear();
                tag.name.push_str(&String::from_utf8_lossy(name));
                tag.span.start = span.start;
                tag.attributes.clear();
                attribute_count = 0;
            }
            CallbackEvent::AttributeName { name } => {
                attribute_count += 1;
                if attribute_count <= MAX_ATTRIBUTES {
                    tag.attributes
                        .push((String::from_utf8_lossy(name).into_owned(), String::new()));
                }
            }
            CallbackEvent::AttributeValue { value } if attribute_count <= MAX_ATTRIBUTES => {
                tag.attributes.last_mut()?.1 = String::from_utf8_lossy(value).into_owned();
            }
            CallbackEvent::CloseStartTag { .. } => {
                tag.span.end = span.end;
                tag.closes_itself = html.get(tag.span.clone())?.ends_with("/>");
                tag.lacks_end_tag = tag.is_meant_to_be_empty(&ends);
                visit(HtmlToken::Start(&tag));
                return tag.state_of_content();
            }
            CallbackEvent::EndTag { name } => {
                let start = html.get(..span.end)?.rfind("</")?;
                visit(HtmlToken::End {
                    name: &String::from_utf8_lossy(name),
                    span: start..span.end,
                });
            }
            CallbackEvent::String { value } => {
                visit(HtmlToken::Text(&String::from_utf8_lossy(value)))
            }
            _ => {}
        }
        None
    });
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
}
