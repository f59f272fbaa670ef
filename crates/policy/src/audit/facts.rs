//! What an audit keeps of a response, to judge it once the whole site is known.
//! Databases depend on the order of all that is here.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Facts {
    Page(PageFacts),
    /// A redirect with a fragment of its own, which replaces a link's.
    RedirectToFragment,
}

impl Facts {
    pub fn page(self) -> Option<PageFacts> {
        match self {
            Self::Page(page) => Some(page),
            Self::RedirectToFragment => None,
        }
    }
}

/// Of a page that was read as HTML.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageFacts {
    pub traits: PageTraits,
    /// Its canonical URL is another page's.
    pub is_copy: bool,
    pub likeness: Likeness,
}

/// Tells whether two URLs gave the same page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness {
    pub(super) whole: [u8; 4],
    /// An error page often quotes the path that was asked for.
    without_path: [u8; 4],
}

impl Likeness {
    pub fn of(body: &[u8], path: &str) -> Self {
        let short = |hash: u64| (hash as u32).to_le_bytes();
        let whole = short(xxh3_64(body));
        let mut quotes = memchr::memmem::find_iter(body, path).peekable();
        if path == "/" || quotes.peek().is_none() {
            return Self { whole, without_path: whole };
        }
        let mut hash = Xxh3Default::new();
        let mut rest = 0;
        for quote in quotes {
            hash.update(&body[rest..quote]);
            rest = quote + path.len();
        }
        hash.update(&body[rest..]);
        Self { whole, without_path: short(hash.digest()) }
    }

    pub fn resembles(self, other: Self) -> bool {
        self.whole == other.whole || self.without_path == other.without_path
    }
}

/// What a page's markup says of the page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageTraits {
    /// <https://www.w3.org/WAI/standards-guidelines/act/rules/2779a5/>
    pub lacks_title: bool,
    /// <https://www.w3.org/WAI/standards-guidelines/act/rules/b5c3f8/>
    pub lacks_lang: bool,
    /// It asks search engines to leave it out.
    pub is_noindex: bool,
    pub has_scripts: bool,
    /// It has next to nothing to read or follow until its scripts have run.
    pub is_script_shell: bool,
    /// It asks for a password, and has little else.
    pub is_sign_in_form: bool,
    /// Its title or heading is that of an error page.
    pub says_not_found: bool,
    /// A refresh takes the browser on to another page.
    pub moves_on: bool,
}

impl PageTraits {
    /// Whether a browser's view of it has no anchors but those in its markup, as far as we can tell.
    pub fn shows_its_anchors(self) -> bool {
        !self.is_script_shell && !self.moves_on
    }
}
