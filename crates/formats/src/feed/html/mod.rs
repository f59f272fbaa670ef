//! A publisher's HTML, which is shown only sanitised or as plain text.

mod allowed;
mod anchors;
mod complexity;
mod lazy;
mod mending;
mod players;
mod tags;
#[cfg(test)]
mod tests;
mod words;

use std::cell::RefCell;
use std::io;
use std::sync::Mutex;

use ammonia::Builder;
use quick_xml::escape::partial_escape;
use url::Url;

use super::links::Base;
use crate::text::{has_controls, is_control, one_line, shorten};
pub(crate) use complexity::TreeSize;
pub(super) use words::to_text;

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

    /// HTML without scripts, styles, frames or forms, and with every link absolute that
    /// leads out of the post.
    ///
    /// HTML that is too complex, or would outgrow its part of the feed's memory, keeps its words.
    pub fn sanitize(&self) -> String {
        let html = self.as_tagless().or_else(|| self.with_markup());
        let mut html = html.unwrap_or_else(|| self.without_markup());
        html.shrink_to_fit();
        html
    }

    /// Many summaries have no tag, and so need no tree. The result is the same.
    fn as_tagless(&self) -> Option<String> {
        // A parser drops or changes the last two.
        if ['<', '\r', '\u{feff}'].iter().any(|&special| self.source.contains(special)) {
            return None;
        }
        let text = htmlize::unescape(&self.source);
        let html = partial_escape(&*text).replace('\u{a0}', "&nbsp;");
        let is_usual = !has_controls(&html) && !text.contains('\r');
        (is_usual && html.len() <= self.max_sanitized_bytes).then_some(html)
    }

    fn with_markup(&self) -> Option<String> {
        thread_local! {
            static SANITIZER: RefCell<Builder<'static>> = RefCell::new(allowed::sanitizer());
        }
        /// Large trees are built one at a time, so that more cores take no more memory.
        static LARGE_TREE: Mutex<()> = Mutex::new(());

        let source = mending::mend(&self.source, &self.base);
        let _turn = match TreeSize::of(&source, self.base.length()) {
            TreeSize::Usual => None,
            TreeSize::Large => Some(LARGE_TREE.lock()),
            TreeSize::Excessive => return None,
        };
        let relative = allowed::relative_to(&self.base);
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
