use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Time;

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
pub struct Mark(pub i64);

impl Mark {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()).cast_signed())
    }

    /// The mark of these fields followed by one more.
    #[must_use]
    pub fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0.cast_unsigned()).cast_signed())
    }

    #[must_use]
    pub fn and_mark(self, other: Self) -> Self {
        self.and(other.0.to_le_bytes())
    }

    #[must_use]
    pub fn and_time(self, time: Option<Time>) -> Self {
        self.and(time.map_or(i64::MIN, Time::unix_micros).to_le_bytes())
    }
}

/// What an entry is recognised by. Text that is absent is empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits<'a> {
    pub guid: &'a str,
    pub link: &'a str,
    pub title: &'a str,
    pub date: Option<Time>,
    pub content: &'a str,
    /// The URL of its first enclosure.
    pub file: &'a str,
}

/// An entry's traits as hashes: all that must be kept to know it again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    pub key: Mark,
    /// The same for all spellings of a link.
    pub link: Mark,
    pub title: Mark,
    /// With the file. An entry that has neither is told from its namesakes by its date.
    pub content: Mark,
    /// Link, title and content, if they are enough to know the entry by.
    pub same_content: Option<Mark>,
    /// Link, title and date, likewise.
    pub same_date: Option<Mark>,
}

/// A question about the stored entries: which have these marks?
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Probe {
    Key(Mark),
    KeyLink(Mark, Mark),
    KeyLinkTitle(Mark, Mark, Mark),
    KeyLinkTitleContent(Mark, Mark, Mark, Mark),
    SameContentAndDate(Mark, Mark),
    SameContent(Mark),
    SameDate(Mark),
}

impl Marks {
    pub fn of(entry: Traits<'_>) -> Self {
        let (link, title) = (link_mark(entry.link), Mark::of(entry.title));
        let is_bare = entry.content.is_empty() && entry.file.is_empty();
        let content =
            Mark::of(entry.content).and(entry.file).and_time(entry.date.filter(|_| is_bare));
        let key = match entry {
            Traits { guid: "", link: "", .. } => title.and_time(entry.date).and_mark(content),
            Traits { guid: "", link, .. } => Mark::of(link),
            Traits { guid, .. } => Mark::of(guid),
        };
        let named = !entry.link.is_empty() || !entry.title.is_empty();
        let dated = named && entry.date.is_some();
        // Two entries without content do not have "the same content", unless nothing else can differ.
        let telling = !is_bare || (named && !dated);
        let name = link.and_mark(title);
        Self {
            key,
            link,
            title,
            content,
            same_content: telling.then(|| name.and_mark(content)),
            same_date: dated.then(|| name.and_time(entry.date)),
        }
    }

    /// What tells this entry from the others of its document.
    pub(super) fn path(&self) -> [Mark; 4] {
        [self.key, self.link, self.title, self.content]
    }
}

/// Ignores the scheme, a leading `www.` and tracking parameters.
fn link_mark(link: &str) -> Mark {
    let link = link.split_once("://").map_or(link, |(_, rest)| rest);
    let link = link.strip_prefix("www.").unwrap_or(link);
    let (link, fragment) = link.split_once('#').unwrap_or((link, ""));
    let (page, query) = link.split_once('?').unwrap_or((link, ""));
    let telling = |parameter: &&str| !parameter.is_empty() && !is_tracking(parameter);
    let mark = query.split('&').filter(telling).fold(Mark::of(page), Mark::and);
    fragment.split('&').filter(telling).fold(mark.and("#"), Mark::and)
}

fn is_tracking(parameter: &str) -> bool {
    let name = parameter.split_once('=').map_or(parameter, |(name, _)| name);
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("utm_"))
        || TRACKING.iter().any(|tracking| name.eq_ignore_ascii_case(tracking))
}
