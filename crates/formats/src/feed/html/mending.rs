//! Rewrites what sanitising would lose although a reader of the page sees it.
//!
//! The result is still unsafe to show: the sanitiser has the last word.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use memchr::memchr_iter;
use quick_xml::escape::{escape, partial_escape};

use super::allowed::is_kept;
use super::anchors::Anchors;
use super::tags::{self, HtmlToken, StartTag};
use super::{lazy, players};
use crate::feed::links::Base;

/// Stands for a tag that is taken out, so that the texts around it cannot join into a new one.
const NOTHING: &str = "<!---->";

pub(super) fn mend<'a>(html: &'a str, base: &Base) -> Cow<'a, str> {
    let anchors = Anchors::of(html, base);
    if anchors.is_empty() && has_only_plain_tags(html) && !lazy::may_be_in(html) {
        return html.into();
    }
    let mut mender = Mender {
        output: Output { source: html, copied: 0, text: String::with_capacity(html.len()) },
        base,
        anchors,
        place: Place::Html,
        in_noscript: false,
        last_picture: None,
    };
    tags::for_each_token(html, |token| match token {
        HtmlToken::Start(tag) => mender.start(tag),
        HtmlToken::End { name, span } => mender.end(name, span),
        HtmlToken::Text(text) => mender.text(text),
    });
    mender.output.copy_to(html.len());
    mender.output.text.into()
}

/// Far quicker than the tokenizer, and true for most posts.
fn has_only_plain_tags(html: &str) -> bool {
    let names = memchr_iter(b'<', html.as_bytes()).map(|at| tags::name_at_start(&html[at + 1..]));
    let mut names = names.filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
    names.all(|name| is_kept(name) && !tags::may_swallow(name))
}

/// The source, copied as far as it has been read.
struct Output<'a> {
    source: &'a str,
    copied: usize,
    text: String,
}

impl Output<'_> {
    fn copy_to(&mut self, end: usize) {
        self.text += self.source.get(self.copied..end).unwrap_or_default();
        self.copied = self.copied.max(end);
    }

    fn skip_to(&mut self, end: usize) {
        self.copied = self.copied.max(end);
    }

    fn write<'a>(&mut self, pieces: impl IntoIterator<Item = &'a str>) {
        self.text.extend(pieces);
    }
}

enum Place {
    Html,
    /// Within `<math>`, whose tags are left alone.
    Formula,
    /// Within an element that the sanitiser removes whole, with the words that a reader would see.
    Drawing {
        depth: usize,
        in_text: bool,
        words: String,
    },
    /// Within a script that MathJax would show as a formula.
    Tex(String),
    /// Within the copy of a formula that needs KaTeX's styles, and that began here in the output.
    StyledFormula {
        depth: usize,
        start: usize,
    },
}

/// A picture that nothing but tags has followed so far.
struct Picture {
    /// In the output.
    span: Range<usize>,
    source: Option<String>,
    in_noscript: bool,
}

struct Mender<'a> {
    output: Output<'a>,
    base: &'a Base,
    anchors: Anchors<'a>,
    place: Place,
    in_noscript: bool,
    last_picture: Option<Picture>,
}

impl Mender<'_> {
    fn start(&mut self, tag: &StartTag) {
        self.output.copy_to(tag.span.start);
        self.enter(tag);
        if let Some(url) = players::url(tag, self.base) {
            let url = escape(url.as_str());
            self.output.write(["<a href=\"", &url, "\">", &url, "</a>"]);
        }
        match self.name_for(&tag.name) {
            Some("img") => self.picture(tag),
            Some(name) => self.copy_tag(tag, name),
            None => self.leave_out(tag),
        }
        if tag.lacks_end_tag {
            self.output.write(["</", &tag.name, ">"]);
        }
    }

    fn enter(&mut self, tag: &StartTag) {
        let is_tex = || tag.attribute("type").is_some_and(|kind| kind.starts_with("math/tex"));
        let is_styled_copy = self.is_styled_copy(tag);
        match (&mut self.place, &*tag.name) {
            _ if tag.closes_itself => {}
            (_, "noscript") => self.in_noscript = true,
            (Place::Html, "math") => self.place = Place::Formula,
            (Place::Html, "svg") => {
                self.place = Place::Drawing { depth: 1, in_text: false, words: String::new() };
            }
            (Place::Html, "script") if is_tex() => self.place = Place::Tex(String::new()),
            (Place::Html, "span") if is_styled_copy => {
                self.last_picture = None;
                self.place = Place::StyledFormula { depth: 1, start: self.output.text.len() };
            }
            (Place::Drawing { depth, .. }, "svg")
            | (Place::StyledFormula { depth, .. }, "span") => {
                *depth += 1;
            }
            (Place::Drawing { in_text, .. }, "text" | "foreignobject") => *in_text = true,
            _ => {}
        }
    }

    /// KaTeX writes each formula twice, and the first is MathML.
    fn is_styled_copy(&self, tag: &StartTag) -> bool {
        tag.attribute("class") == Some("katex-html")
            && self.output.text.trim_end().ends_with("</math></span>")
    }

    fn end(&mut self, name: &str, span: Range<usize>) {
        self.output.copy_to(span.start);
        match self.name_for(name) {
            Some(name) => self.output.write(["</", name, ">"]),
            None => self.output.write([NOTHING]),
        }
        self.output.skip_to(span.end);
        self.leave(name);
    }

    fn leave(&mut self, name: &str) {
        match (&mut self.place, name) {
            (_, "noscript") => self.in_noscript = false,
            (Place::Drawing { in_text, words, .. }, "text" | "foreignobject") => {
                *in_text = false;
                words.push(' ');
            }
            (Place::Drawing { depth, .. }, "svg")
            | (Place::StyledFormula { depth, .. }, "span")
                if *depth > 1 =>
            {
                *depth -= 1;
            }
            (Place::Drawing { .. }, "svg")
            | (Place::StyledFormula { .. }, "span")
            | (Place::Tex(_), "script")
            | (Place::Formula, "math") => self.return_to_html(),
            _ => {}
        }
    }

    fn return_to_html(&mut self) {
        self.last_picture = None;
        match mem::replace(&mut self.place, Place::Html) {
            Place::Drawing { words, .. } => self.output.write([&*partial_escape(&words)]),
            Place::StyledFormula { start, .. } => self.output.text.truncate(start),
            Place::Tex(tex) => self.output.write([r"\(", &partial_escape(tex.trim()), r"\)"]),
            Place::Html | Place::Formula => {}
        }
    }

    fn text(&mut self, text: &str) {
        if let Place::Tex(words) | Place::Drawing { in_text: true, words, .. } = &mut self.place {
            words.push_str(text);
        }
        if !text.trim().is_empty() {
            self.last_picture = None;
        }
    }

    /// `None` takes the tag out and leaves its content. Left to itself, the sanitiser would remove
    /// the content too if the name, such as `<vector>` in a line of code, is one of SVG or MathML.
    fn name_for<'n>(&self, name: &'n str) -> Option<&'n str> {
        match name {
            "noscript" => None,
            _ if !matches!(self.place, Place::Html) => Some(name),
            "math" | "svg" => Some(name),
            "amp-img" | "image" => Some("img"),
            "dir" | "menu" => Some("ul"),
            "listing" => Some("pre"),
            // Each stands on a line of its own.
            "dialog" | "fieldset" | "form" | "legend" | "main" | "option" | "search" => Some("div"),
            _ => (is_kept(name) || tags::may_swallow(name)).then_some(name),
        }
    }

    /// Of two attributes with one name the first counts, so new ones go before the tag's own.
    fn copy_tag(&mut self, tag: &StartTag, name: &str) {
        let (id, href) = (self.anchors.id(tag), self.anchors.href(tag));
        let mut added: Vec<_> = id.iter().map(|id| ("id", &**id)).collect();
        added.extend(href.iter().map(|href| ("href", &**href)));
        if matches!(name, "img" | "source" | "audio" | "video") {
            added.extend(lazy::loaded(tag));
        }
        // It no longer starts by itself.
        added.extend(tag.attribute("autoplay").map(|_| ("controls", "")));

        self.output.write(["<", name]);
        for (name, value) in added {
            self.output.write([" ", name, "=\"", &escape(value), "\""]);
        }
        let written = self.output.source.get(tag.span.start + 1..tag.span.end).unwrap_or_default();
        let name_length = written.find([' ', '\t', '\n', '\x0c', '\r', '/', '>']);
        self.output.write([&written[name_length.unwrap_or(written.len())..]]);
        self.output.skip_to(tag.span.end);
    }

    fn leave_out(&mut self, tag: &StartTag) {
        if let Some(id) = self.anchors.id(tag) {
            self.output.write(["<span id=\"", &escape(&id), "\"></span>"]);
        }
        let is_checkbox = tag.name == "input" && tag.attribute("type") == Some("checkbox");
        let checkbox = if tag.attribute("checked").is_some() { "☑" } else { "☐" };
        self.output.write([if is_checkbox { checkbox } else { NOTHING }]);
        self.output.skip_to(tag.span.end);
    }

    /// A lazy picture often has a twin in a `<noscript>` beside it. One of the two is kept.
    fn picture(&mut self, tag: &StartTag) {
        let source = lazy::source(tag);
        let twin = self.last_picture.take().filter(|last| last.in_noscript != self.in_noscript);
        match twin {
            Some(twin) if source.is_none() || twin.source.as_deref() == source => {
                self.leave_out(tag);
            }
            Some(Picture { span, source: None, .. }) => {
                self.output.text.replace_range(span, NOTHING);
                self.copy_tag(tag, "img");
            }
            _ => {
                let start = self.output.text.len();
                self.copy_tag(tag, "img");
                self.last_picture = Some(Picture {
                    span: start..self.output.text.len(),
                    source: source.map(str::to_owned),
                    in_noscript: self.in_noscript,
                });
            }
        }
    }
}
