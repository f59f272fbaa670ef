//! The vocabularies that feeds use, known by their addresses or by their usual prefixes.

use xxhash_rust::xxh3::xxh3_64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    /// None at all, or one of the names that RSS has had.
    Plain,
    Atom,
    Content,
    DublinCore,
    Itunes,
    Media,
    Xhtml,
    GooglePlay,
    /// Podcasting 2.0.
    Podcast,
    /// Podlove Simple Chapters.
    Podlove,
    Tombstones,
    WebFeeds,
    /// Any other, by a fingerprint of its address.
    Other(u16),
}

/// Starts of addresses, without scheme and `www.`: publishers vary their case and their endings.
const ADDRESSES: [(&str, Namespace); 21] = [
    ("w3.org/2005/atom", Namespace::Atom),
    ("purl.org/atom/ns", Namespace::Atom),
    ("purl.org/rss/1.0/modules/content", Namespace::Content),
    ("purl.org/dc/elements/", Namespace::DublinCore),
    ("purl.org/dc/terms", Namespace::DublinCore),
    ("itunes.com/dtds/podcast", Namespace::Itunes),
    ("search.yahoo.com/mrss", Namespace::Media),
    ("video.search.yahoo.com/mrss", Namespace::Media),
    ("rssboard.org/media-rss", Namespace::Media),
    ("w3.org/1999/xhtml", Namespace::Xhtml),
    ("google.com/schemas/play-podcasts", Namespace::GooglePlay),
    ("podcastindex.org/namespace", Namespace::Podcast),
    ("github.com/podcastindex-org/podcast-namespace", Namespace::Podcast),
    ("podlove.org/simple-chapters", Namespace::Podlove),
    ("purl.org/atompub/tombstones", Namespace::Tombstones),
    ("webfeeds.org/rss", Namespace::WebFeeds),
    ("backend.userland.com/rss", Namespace::Plain),
    ("blogs.law.harvard.edu/tech/rss", Namespace::Plain),
    ("my.netscape.com/rdf/simple/0.9", Namespace::Plain),
    ("purl.org/net/rss1.1", Namespace::Plain),
    ("rssboard.org/rss-specification", Namespace::Plain),
];

impl Namespace {
    /// What `xmlns:prefix="address"` binds. The prefix decides when the address is unknown.
    pub(crate) fn declared(prefix: Option<&str>, address: &str) -> Self {
        let address = address.trim().to_ascii_lowercase();
        let address = address.split_once("://").map_or(&*address, |(_, rest)| rest);
        let address = address.trim_start_matches("www.");
        if matches!(address.trim_end_matches('/'), "" | "purl.org/rss/1.0") {
            return prefix.and_then(Self::usual).unwrap_or(Self::Plain);
        }
        let known = ADDRESSES.iter().find(|(start, _)| address.starts_with(start));
        known.map(|&(_, known)| known).or_else(|| Self::usual(prefix?)).unwrap_or(other(address))
    }

    pub(super) fn undeclared(prefix: &str) -> Self {
        Self::usual(prefix).unwrap_or(other(prefix))
    }

    /// Whether an `<item>` in it, or within one of its elements, is something other than a post.
    pub(crate) fn is_extension(self) -> bool {
        use Namespace::{Atom, Content, DublinCore, Itunes, Media, Plain, Xhtml};
        !matches!(self, Plain | Atom | Content | DublinCore | Itunes | Media | Xhtml)
    }

    fn usual(prefix: &str) -> Option<Self> {
        match prefix {
            "atom" => Some(Self::Atom),
            "content" => Some(Self::Content),
            "dc" | "dcterms" => Some(Self::DublinCore),
            "itunes" => Some(Self::Itunes),
            "media" => Some(Self::Media),
            "googleplay" => Some(Self::GooglePlay),
            "podcast" => Some(Self::Podcast),
            "psc" => Some(Self::Podlove),
            "at" => Some(Self::Tombstones),
            "webfeeds" => Some(Self::WebFeeds),
            _ => None,
        }
    }
}

fn other(name: &str) -> Namespace {
    Namespace::Other(xxh3_64(name.as_bytes()) as u16)
}
