//! The URLs that a page or a stylesheet names.

use mannerly_policy::audit::{self, Role};

/// They name nothing that could be requested.
const LEFT_OUT_SCHEMES: [&str; 6] = ["data:", "blob:", "javascript:", "about:", "mailto:", "tel:"];

/// The line of what a script has made.
pub const NO_LINE: u32 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reference<'a> {
    pub role: Role,
    /// As written, without its fragment. That of `href="#top"` is empty.
    pub url: &'a str,
    /// As written, and never empty. Only links and frames have one.
    pub fragment: Option<&'a str>,
    /// From 1, or [`NO_LINE`].
    pub line: u32,
    /// A link's text or an image's `alt`. It may be empty.
    pub text: &'a str,
    pub nofollow: bool,
}

impl<'a> Reference<'a> {
    /// `None` if there is nothing to request.
    pub(crate) fn new(role: Role, written: &'a str, line: u32) -> Option<Self> {
        let written = written.trim_ascii();
        if is_left_out(written) || (written.is_empty() && role != Role::Link) {
            return None;
        }
        let (url, fragment) = match memchr::memchr(b'#', written.as_bytes()) {
            Some(at) => (&written[..at], &written[at + 1..]),
            None => (written, ""),
        };
        let fragment = Some(fragment).filter(|fragment| is_link(role) && !fragment.is_empty());
        let reference = Self { role, url, fragment, line, text: "", nofollow: false };
        (is_link(role) || !url.is_empty()).then_some(reference)
    }
}

fn is_link(role: Role) -> bool {
    matches!(role, Role::Link | Role::Frame)
}

/// Whether a trimmed URL is of a kind that no server answers for.
pub(crate) fn is_left_out(url: &str) -> bool {
    !url.starts_with('/')
        && LEFT_OUT_SCHEMES.iter().any(|scheme| {
            let start = url.as_bytes().get(..scheme.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
        })
}

/// In document order. Their strings lie end to end, which spares an allocation for each.
#[derive(Debug, Default)]
pub struct References {
    /// Each URL, and then its fragment.
    urls: String,
    texts: String,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    url_end: usize,
    fragment_end: usize,
    text_end: usize,
    text_length: u16,
    line: u32,
    role: Role,
    nofollow: bool,
}

impl References {
    /// With room for what a page of so many bytes is likely to have.
    pub(crate) fn for_page_of(bytes: usize) -> Self {
        let entries = (bytes / 256).min(1024);
        let [urls, texts] = [32, 16].map(|each| String::with_capacity(each * entries));
        Self { urls, texts, entries: Vec::with_capacity(entries) }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The bytes that it takes in memory.
    pub fn size(&self) -> usize {
        self.urls.len() + self.texts.len() + size_of_val(self.entries.as_slice())
    }

    /// Whether any is a link or a frame.
    pub fn has_links(&self) -> bool {
        self.entries.iter().any(|entry| is_link(entry.role))
    }

    /// Whether any names a page of a script's router.
    pub fn has_routes(&self) -> bool {
        self.iter().any(|reference| reference.fragment.and_then(audit::route_in).is_some())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Reference<'_>> {
        self.iter_from(0)
    }

    pub fn iter_from(&self, first: usize) -> impl ExactSizeIterator<Item = Reference<'_>> {
        (first..self.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |before| self.entries[before].fragment_end);
            let entry = &self.entries[index];
            let fragment = &self.urls[entry.url_end..entry.fragment_end];
            Reference {
                role: entry.role,
                url: &self.urls[start..entry.url_end],
                fragment: Some(fragment).filter(|fragment| !fragment.is_empty()),
                line: entry.line,
                text: &self.texts[entry.text_end - usize::from(entry.text_length)..entry.text_end],
                nofollow: entry.nofollow,
            }
        })
    }

    /// Returns its index.
    pub(crate) fn push(&mut self, reference: Reference) -> usize {
        let Reference { role, url, fragment, line, text, nofollow } = reference;
        self.urls.push_str(url);
        let url_end = self.urls.len();
        if let Some(fragment) = fragment {
            self.urls.push_str(fragment);
        }
        let (index, fragment_end) = (self.len(), self.urls.len());
        let (text_end, text_length) = (0, 0);
        self.entries.push(Entry {
            url_end,
            fragment_end,
            text_end,
            text_length,
            line,
            role,
            nofollow,
        });
        self.set_text(index, text);
        index
    }

    /// A link's text is known only after the images in it.
    pub(crate) fn set_text(&mut self, index: usize, text: &str) {
        let Ok(text_length @ 1..) = u16::try_from(text.len()) else { return };
        let entry = &mut self.entries[index];
        // The candidates of a `srcset` share one copy.
        if entry.role == Role::Link || !self.texts.ends_with(text) {
            self.texts.push_str(text);
        }
        (entry.text_end, entry.text_length) = (self.texts.len(), text_length);
    }
}

/// A place where a limit kept references from being read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CutShort {
    pub line: u32,
    /// A sentence that states the limit.
    pub why: String,
}
