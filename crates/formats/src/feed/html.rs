//! A publisher's HTML, which is shown only sanitised or as plain text.

use std::cell::RefCell;
use std::io;
use std::sync::Mutex;

use ammonia::{Builder, UrlRelative};
use html5gum::emitters::callback::CallbackEvent;
use quick_xml::escape::partial_escape;
use url::Url;

use super::complexity::TreeSize;
use super::html_tokens::for_each_token;
use super::links::{Base, SCHEMES};
use super::players;
use crate::text::{has_controls, is_control, one_line, shorten};

/// HTML as it was published. Sanitising costs several times the parse, so it is left for the
/// entries that turn out to be new or edited.
#[derive(Debug, Clone, PartialEq)]
pub struct Html {
    source: String,
    base: Base,
    max_sanitized_bytes: usize,
}

impl Html {
    pub fn new(source: String, base: Option<&Url>) -> Self {
        Self { source, base: Base::of_document(base), max_sanitized_bytes: usize::MAX }
    }

    pub(super) fn non_empty(mut source: String, base: Base) -> Option<Self> {
        if has_controls(&source) {
            source.retain(|c| !is_control(c));
        }
        source.truncate(source.trim_end().len());
        source.drain(..source.len() - source.trim_start().len());
        (!source.is_empty()).then_some(Self { source, base, max_sanitized_bytes: usize::MAX })
    }

    pub(super) fn from_text(text: &str) -> Option<Self> {
        Self::non_empty(partial_escape(text.trim()).replace('\n', "<br>"), Base::default())
    }

    pub(super) fn memory(&self) -> usize {
        self.source.capacity() + self.base.length()
    }

    pub(super) fn limit_sanitized(&mut self, max_bytes: usize) {
        self.max_sanitized_bytes = max_bytes;
    }

    /// Unsafe to show. It is for telling whether an entry changed.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// HTML without scripts, styles, frames or forms, and with every link absolute.
    ///
    /// HTML that is too complex, or would outgrow its part of the feed's memory, keeps its words.
    pub fn sanitize(&self) -> String {
        let mut html = self.with_markup().unwrap_or_else(|| self.without_markup());
        html.shrink_to_fit();
        html
    }

    fn with_markup(&self) -> Option<String> {
        thread_local! {
            static SANITIZER: RefCell<Builder<'static>> = RefCell::new(sanitizer());
        }
        /// Large trees are built one at a time, so that more cores take no more memory.
        static LARGE_TREE: Mutex<()> = Mutex::new(());

        let _turn = match TreeSize::of(&self.source, self.base.length()) {
            TreeSize::Usual => None,
            TreeSize::Large => Some(LARGE_TREE.lock()),
            TreeSize::Excessive => return None,
        };
        let relative =
            self.base.url().cloned().map_or(UrlRelative::Deny, UrlRelative::RewriteWithBase);
        let source = players::with_links(&self.source, &self.base);
        let tree =
            SANITIZER.with_borrow_mut(|sanitizer| sanitizer.url_relative(relative).clean(&source));
        let bytes = Vec::with_capacity(source.len());
        let mut buffer = BoundedBuffer { bytes, max_bytes: self.max_sanitized_bytes };
        tree.write_to(&mut buffer).ok()?;
        let html = String::from_utf8(buffer.bytes).ok()?;
        // References such as `&#27;` have become characters. Removing one could join `java` to `script:`.
        Some(if has_controls(&html) { html.replace(is_control, "\u{fffd}") } else { html })
    }

    fn without_markup(&self) -> String {
        let words = self.to_text();
        let mut escaped_bytes = 0;
        let first_past_limit = words.bytes().position(|byte| {
            escaped_bytes += if b"&<>".contains(&byte) { "&amp;".len() } else { 1 };
            escaped_bytes > self.max_sanitized_bytes
        });
        partial_escape(shorten(words, first_past_limit.unwrap_or(usize::MAX))).into_owned()
    }

    /// The words alone, on one line.
    pub fn to_text(&self) -> String {
        one_line(&to_text(&self.source))
    }
}

/// Takes bytes until it has `max_bytes`.
struct BoundedBuffer {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl io::Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.max_bytes - self.bytes.len();
        self.bytes.write(&bytes[..bytes.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn sanitizer() -> Builder<'static> {
    let mut builder = Builder::default();
    builder
        .url_schemes(SCHEMES.into())
        .add_tags(["address", "audio", "picture", "section", "source", "tfoot", "track", "video"])
        .add_clean_content_tags(["iframe", "noembed", "noframes", "title"])
        .add_generic_attributes(["dir"])
        .add_tag_attributes("img", ["srcset", "sizes"])
        .add_tag_attributes("source", ["src", "srcset", "sizes", "type", "media"])
        .add_tag_attributes("track", ["src", "kind", "srclang", "label"])
        .add_tag_attributes("audio", ["src", "controls"])
        .add_tag_attributes("video", ["src", "controls", "poster", "width", "height"])
        .add_tag_attributes("time", ["datetime"]);
    builder
}

pub(super) fn to_text(html: &str) -> String {
    let breaks_words = |name: &[u8]| {
        matches!(name, b"p" | b"br" | b"div" | b"li" | b"td" | b"blockquote" | [b'h', b'1'..=b'6'])
    };
    let mut text = Vec::with_capacity(html.len());
    let mut hidden = false;
    for_each_token(html, |event, _| match event {
        CallbackEvent::OpenStartTag { name } | CallbackEvent::EndTag { name } => {
            let is_start = matches!(event, CallbackEvent::OpenStartTag { .. });
            hidden = is_start && matches!(name, b"script" | b"style" | b"iframe" | b"noscript");
            if breaks_words(name) {
                text.push(b' ');
            }
        }
        CallbackEvent::CloseStartTag { self_closing: true } => hidden = false,
        CallbackEvent::String { value } if !hidden => text.extend_from_slice(value),
        _ => {}
    });
    String::from_utf8_lossy(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(source: &str) -> Html {
        let base = "https://user:secret@example.org/posts/1".parse().unwrap();
        Html::new(source.to_owned(), Some(&base))
    }

    #[test]
    fn nothing_that_runs_survives() {
        let source = "<script>a()</script><p onclick='a()' style='x'>Hi<iframe src=/x>no</iframe>\
            <img src='javascript:a()' srcset='javascript:a() 2x' onerror=a()><svg onload=a()></svg>\
            <video poster=' JaVa&#9;Script:a()' src='data:text/html,x'></video></p>";
        assert_eq!(html(source).sanitize(), "<p>Hi<img><video></video></p>");
    }

    #[test]
    fn a_player_leaves_a_link_in_its_place_and_another_frame_leaves_nothing() {
        let source = "é<iframe width=9 src='//www.youtube.com/embed/a?b&amp;c'>no</iframe>b\
            <iframe src=https://notyoutube.com/></iframe>";
        let url = "https://www.youtube.com/embed/a?b&amp;c";
        let link = format!(r#"<a href="{url}" rel="noopener noreferrer">{url}</a>"#);
        assert_eq!(html(source).sanitize(), format!("é{link}b"));
    }

    #[test]
    fn relative_links_are_resolved_without_credentials() {
        let clean = html("<img src=a.png srcset='/b.png 2x'>").sanitize();
        assert!(clean.contains("src=\"https://example.org/posts/a.png\""), "{clean}");
        assert!(clean.contains("srcset=\"https://example.org/b.png 2x\""), "{clean}");
    }

    #[test]
    fn references_yield_no_control_characters() {
        assert_eq!(html("a&#27;b").sanitize(), "a\u{fffd}b");
        assert_eq!(html("a&#27;b").to_text(), "ab");
    }

    #[test]
    fn text_keeps_words_apart_and_leaves_out_scripts() {
        assert_eq!(html("<p>a<b>b</b></p><p>c&amp;d<script>1<2</script>e").to_text(), "ab c&de");
    }

    #[test]
    fn html_that_is_too_complex_keeps_only_its_words() {
        assert_eq!(html(&("<div>".repeat(5000) + "a &lt; b")).sanitize(), "a &lt; b");
        let reopened = format!("<p><b title={}>{}", "x".repeat(999), "<p>a".repeat(999));
        assert_eq!(html(&reopened).sanitize(), ["a"; 999].join(" "));
        let attributes: String = (0..5000).map(|n| format!(" a{n}")).collect();
        assert_eq!(html(&format!("<b{attributes}>a</b>")).sanitize(), "a");
        assert!(html(&"<p>a<ul><li>b<li>c</ul>".repeat(1000)).sanitize().starts_with("<p>a</p>"));
    }

    #[test]
    fn the_words_after_a_self_closed_tag_are_kept_too() {
        let source = "<div>".repeat(5000) + "<svg><style/><title/></svg>a <script src='b'/>c";
        assert_eq!(html(&source).sanitize(), "a c");
    }

    #[test]
    fn an_icon_costs_a_gallery_no_picture() {
        let pictures = "<a href=/large.jpg><img src=/small.jpg></a>".repeat(60);
        let clean = html(&format!("<svg><defs/><path/></svg>{pictures}")).sanitize();
        assert_eq!(clean.matches("<img").count(), 60);
    }

    #[test]
    fn html_that_grows_past_its_limit_keeps_the_words_that_fit() {
        let within = |max_bytes| {
            let mut html = html("<a href=x>a&b</a>");
            html.limit_sanitized(max_bytes);
            html.sanitize()
        };
        assert!(within(100).starts_with("<a href"));
        assert_eq!([within(20), within(4)], ["a&amp;b", "a…"]);
    }
}
