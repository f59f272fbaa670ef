use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{MINUTE, Time};

/// Query parameters that say where a click came from, besides those that start with `utm_`.
const TRACKING: [&str; 20] = [
    "_ga",
    "_hsenc",
    "_hsmi",
    "at_campaign",
    "at_medium",
    "cmpid",
    "dclid",
    "fbclid",
    "gclid",
    "igshid",
    "mc_cid",
    "mc_eid",
    "mkt_tok",
    "msclkid",
    "mtm_campaign",
    "ncid",
    "pk_campaign",
    "ref",
    "wt_mc",
    "yclid",
];

/// A hash of some of an entry's fields. Databases depend on how it is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StableHash(pub i64);

impl StableHash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()).cast_signed())
    }

    /// The hash of these fields followed by one more.
    #[must_use]
    pub fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0.cast_unsigned()).cast_signed())
    }

    #[must_use]
    pub fn and_hash(self, other: Self) -> Self {
        self.and(other.0.to_le_bytes())
    }

    #[must_use]
    pub fn and_time(self, time: Option<Time>) -> Self {
        self.and(time.map_or(i64::MIN, Time::unix_micros).to_le_bytes())
    }
}

/// A date that lies so close to the fetch may have been made up for it.
const TIME_OF_FETCH: Duration = MINUTE;

/// What an entry is recognised by. Text that is absent is empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct EntryFields<'a> {
    pub guid: &'a str,
    pub link: &'a str,
    pub title: &'a str,
    pub date: Option<Time>,
    pub text: &'a str,
    /// The URL of its first enclosure.
    pub file: &'a str,
    /// When its document was fetched. A pushed one was not.
    pub fetched_at: Option<Time>,
}

/// An entry's fields as hashes: all that must be kept to know it again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IdentityHashes {
    pub key: StableHash,
    /// The same for all spellings of a link.
    pub link: StableHash,
    pub title: StableHash,
    /// Text and file. An entry that has neither is told from those of its title by its date.
    pub content: StableHash,
    /// Without the origin of the entry's link, which a change of domain rewrites everywhere.
    pub text: Option<StableHash>,
    /// Likewise, and without the URL's query, where a token may change with each fetch.
    pub file: Option<StableHash>,
    /// Link, title, text and file together, unless all are absent.
    pub wording: Option<StableHash>,
    pub date: Option<Time>,
    pub is_dated_at_fetch: bool,
}

/// A question about the stored entries: which have these hashes?
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EntryLookup {
    Key(StableHash),
    KeyLink(StableHash, StableHash),
    KeyLinkTitle(StableHash, StableHash, StableHash),
    KeyLinkContent(StableHash, StableHash, StableHash),
    KeyLinkTitleContent(StableHash, StableHash, StableHash, StableHash),
    TitleDate(StableHash, Time),
    Wording(StableHash),
}

impl IdentityHashes {
    pub fn of(entry: EntryFields<'_>) -> Self {
        let EntryFields { guid, link, title, date, text, file, fetched_at } = entry;
        let is_bare = text.is_empty() && file.is_empty();
        let is_blank = is_bare && link.is_empty() && title.is_empty();
        let of_link = link_hash(link);
        let of_title = StableHash::of(title);
        let of_text = StableHash::of(text);
        let content = of_text.and(file).and_time(if is_bare { date } else { None });
        let key = match (guid, link) {
            ("", "") => of_title.and_time(date).and_hash(content),
            ("", link) => StableHash::of(link),
            (guid, _) => StableHash::of(guid),
        };
        // Beside a new guid or date, a new query may name another file, as in `get.php?id=7`.
        let named_file = if guid.is_empty() && date.is_none() { without_query(file) } else { file };
        let words = of_text.and(named_file).and_time(None);
        let wording = of_link.and_hash(of_title).and_hash(words);
        let origin = origin_of(link);
        Self {
            key,
            link: of_link,
            title: of_title,
            content,
            text: (!text.is_empty()).then(|| hash_without_origin(origin, text)),
            file: (!file.is_empty()).then(|| hash_without_origin(origin, without_query(file))),
            wording: (!is_blank).then_some(wording),
            date,
            is_dated_at_fetch: date.zip(fetched_at).is_some_and(|(date, fetched)| {
                date.since(fetched).max(fetched.since(date)) <= TIME_OF_FETCH
            }),
        }
    }

    /// What tells this entry from the others of its document.
    pub(super) fn identity(&self) -> [StableHash; 4] {
        [self.key, self.link, self.title, self.content]
    }

    pub(super) fn has_content(&self) -> bool {
        self.text.is_some() || self.file.is_some()
    }

    pub(super) fn has_link(&self) -> bool {
        self.link != link_hash("")
    }

    pub(super) fn has_title(&self) -> bool {
        self.title != StableHash::of("")
    }

    pub(super) fn has_name(&self) -> bool {
        self.has_link() || self.has_title()
    }

    /// Whether the two say the same, apart from a token in the URL of the file.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content == other.content
            || self.has_content() && self.text == other.text && self.file == other.file
    }
}

fn origin_of(link: &str) -> Option<&str> {
    let (_, rest) = link.split_once("://")?;
    let path = rest.find('/').map_or("", |start| &rest[start..]);
    link.strip_suffix(path)
}

fn hash_without_origin(origin: Option<&str>, text: &str) -> StableHash {
    match origin {
        Some(origin) => text.split(origin).fold(StableHash::of(""), StableHash::and),
        None => StableHash::of("").and(text),
    }
}

pub fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(before, _)| before)
}

/// Ignores the scheme, a leading `www.` and tracking parameters.
pub fn link_hash(link: &str) -> StableHash {
    let link = link.split_once("://").map_or(link, |(_, rest)| rest);
    let link = link.strip_prefix("www.").unwrap_or(link);
    let (link, fragment) = link.split_once('#').unwrap_or((link, ""));
    let (page, query) = link.split_once('?').unwrap_or((link, ""));
    let is_significant = |parameter: &&str| !parameter.is_empty() && !is_tracking(parameter);
    let hash = query.split('&').filter(is_significant).fold(StableHash::of(page), StableHash::and);
    fragment.split('&').filter(is_significant).fold(hash.and("#"), StableHash::and)
}

fn is_tracking(parameter: &str) -> bool {
    let name = parameter.split_once('=').map_or(parameter, |(name, _)| name);
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("utm_"))
        || TRACKING.iter().any(|tracking| name.eq_ignore_ascii_case(tracking))
}
