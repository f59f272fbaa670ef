//! The `[limits]` section of the configuration.

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use mannerly_formats::feed::FeedLimits;
use mannerly_formats::urls;
use mannerly_policy::SECOND;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// A feed or a sitemap, after decompression.
    pub feed: Size,
    /// One entry of a feed.
    pub entry: Size,
    /// In one document of a feed.
    pub entries: usize,
    /// A page, after decompression.
    pub page: Size,
    pub url: Size,
    pub redirects: usize,
    /// Levels of nesting in a feed, a sitemap or an OPML file.
    pub xml_depth: usize,
    #[serde(deserialize_with = "mannerly_policy::timeout")]
    pub header_timeout: Duration,
    #[serde(deserialize_with = "mannerly_policy::timeout")]
    pub total_timeout: Duration,
    /// Sockets to sites, for the whole process. By default, a share of the open-file limit.
    pub sockets: Option<NonZeroUsize>,
    /// Bodies held in memory, for the whole process.
    pub buffered: Size,
    /// Large feeds that are read and not yet stored, for the whole process. By default it grows
    /// with `feed`.
    pub parsed: Option<Size>,
}

impl Default for Limits {
    fn default() -> Self {
        let FeedLimits { entry_bytes, entries, .. } = FeedLimits::default();
        Self {
            feed: Size::mib(64),
            entry: Size(ByteSize::b(entry_bytes as u64)),
            entries,
            page: Size::mib(16),
            url: Size(ByteSize::b(urls::MAX_LENGTH as u64)),
            redirects: 10,
            xml_depth: mannerly_formats::xml::MAX_DEPTH,
            header_timeout: 30 * SECOND,
            total_timeout: 120 * SECOND,
            sockets: None,
            buffered: Size::mib(96),
            parsed: None,
        }
    }
}

impl Limits {
    const MOST_SOCKETS: usize = 8192;

    /// What reading one feed may take, if no other large one is being read.
    pub fn of_feed(&self) -> FeedLimits {
        let usual = self.feed.bytes().saturating_mul(3).max(FeedLimits::default().memory);
        FeedLimits {
            depth: self.xml_depth,
            entries: self.entries,
            entry_bytes: self.entry.bytes(),
            memory: self.parsed.map_or(usual, Size::bytes),
            spare_memory: 0,
        }
    }

    /// The limit, and its name in the configuration.
    pub fn of_body(&self, limit: BodyLimit) -> (Size, &'static str) {
        match limit {
            BodyLimit::Page => (self.page, "page"),
            BodyLimit::Feed => (self.feed, "feed"),
        }
    }

    /// Raises the soft limit on open files where it can, and leaves a quarter of them for the
    /// database, the resolver and the clients of the API.
    pub(crate) fn socket_budget(&self) -> usize {
        let wanted = self.sockets.map_or(Self::MOST_SOCKETS, NonZeroUsize::get);
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let mut files = current.unwrap_or(u64::MAX);
        let needed = (wanted as u64).saturating_mul(2).min(maximum.unwrap_or(u64::MAX));
        if files < needed
            && setrlimit(Resource::Nofile, Rlimit { current: Some(needed), maximum }).is_ok()
        {
            files = needed;
        }
        let share = (files - files / 4).saturating_sub(32).max(1);
        wanted.min(usize::try_from(share).unwrap_or(usize::MAX))
    }
}

/// Which of the [`Limits`] bounds a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BodyLimit {
    Page,
    /// For sitemaps too.
    Feed,
}

/// A number of bytes, written `8192` or `"16 MiB"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Size(ByteSize);

impl Size {
    pub const fn kib(count: u64) -> Self {
        Self(ByteSize::kib(count))
    }

    pub const fn mib(count: u64) -> Self {
        Self(ByteSize::mib(count))
    }

    pub fn bytes(self) -> usize {
        usize::try_from(self.0.as_u64()).unwrap_or(usize::MAX)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string().replace(".0 ", " "))
    }
}
