//! Finding what a request names, or saying that it is not there.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use mannerly_formats::urls::{self, UrlError};
use mannerly_policy::Note;
use mannerly_policy::schedule::Plans;
use mannerly_store::Tx;
use mannerly_store::feeds::{self, Feed, FeedAtUrl, FeedId};
use mannerly_store::readers::{self, Reader, ReaderId};
use url::Url;

use crate::{Error, Result};

/// The reader whom commands mean when they name none. They exist as soon as they follow a feed.
pub const DEFAULT_READER: &str = "me";

const LONGEST_NAME: usize = 200;

/// A feed's id, its URL or an old one of either.
#[derive(Clone, PartialEq, Eq)]
pub enum FeedRef {
    Id(FeedId),
    Url(Url),
}

impl From<FeedId> for FeedRef {
    fn from(id: FeedId) -> Self {
        Self::Id(id)
    }
}

impl FromStr for FeedRef {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        text.trim().parse().map(Self::Id).or_else(|_| urls::parse_typed(text).map(Self::Url))
    }
}

impl fmt::Display for FeedRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Url(url) => f.write_str(&urls::masked(url)),
        }
    }
}

/// The feed that is named, or the one that it became.
pub(crate) fn feed(tx: &Tx, name: &FeedRef) -> Result<Feed> {
    feeds::get(tx, feed_id(tx, name, None)?)?.ok_or_else(|| no_such_feed(name))
}

/// As [`feed`]. Of the feeds that a URL stands for, it takes the reader's.
pub(crate) fn feed_for(tx: &Tx, name: &FeedRef, reader: ReaderId) -> Result<Feed> {
    feeds::get(tx, feed_id(tx, name, Some(reader))?)?.ok_or_else(|| no_such_feed(name))
}

/// The feed that is named, also if it was merged.
pub(crate) fn named_feed(tx: &Tx, name: &FeedRef) -> Result<Feed> {
    feeds::get_even_if_merged(tx, feed_id(tx, name, None)?)?.ok_or_else(|| no_such_feed(name))
}

/// A URL stands for the reader's feed, else for the one that all share, else for its only one.
fn feed_id(tx: &Tx, name: &FeedRef, reader: Option<ReaderId>) -> Result<FeedId> {
    let at_url = match name {
        FeedRef::Id(id) => return Ok(*id),
        FeedRef::Url(url) => feeds::ever_at_url(tx, url)?,
    };
    if let Some(reader) = reader
        && at_url.len() > 1
    {
        let successors = feeds::successors(tx, at_url.iter().map(|one| one.feed))?;
        let followed = readers::followed_among(tx, reader, successors.iter().map(|&(_, id)| id))?;
        let own = successors.iter().filter(|(_, successor)| followed.contains(successor));
        let own: HashSet<_> = own.map(|&(feed, _)| feed).collect();
        if let Some(one) = at_url.iter().find(|one| own.contains(&one.feed)) {
            return Ok(one.feed);
        }
    }
    if let Some(shared) = at_url.iter().find(|one| one.access.is_open()) {
        return Ok(shared.feed);
    }
    only_feed(&at_url, name)
}

/// Until the default reader exists, they have an id that follows nothing.
pub(crate) fn reader_id(tx: &Tx, name: &str) -> Result<ReaderId> {
    match reader(tx, name) {
        Err(Error::NotFound(_)) if name == DEFAULT_READER => Ok(ReaderId::default()),
        found => Ok(found?.id),
    }
}

pub(crate) fn reader(tx: &Tx, name: &str) -> Result<Reader> {
    readers::named(tx, valid_name(name)?)?.ok_or_else(|| {
        let message =
            format!("there is no reader {name:?}; `mannerly readers list` shows them all");
        Error::NotFound(Note::new("no_such_reader", message))
    })
}

/// Naming a new reader creates them. Also says whether it did.
pub(crate) fn reader_or_new(tx: &Tx, name: &str) -> Result<(Reader, bool)> {
    Ok(match readers::named(tx, valid_name(name)?)? {
        Some(reader) => (reader, false),
        None => (readers::insert(tx, name, Plans::DEFAULT)?, true),
    })
}

/// The first, unless the feeds at a URL differ in their credentials or their owner.
pub(super) fn only_feed(at_url: &[FeedAtUrl], name: &FeedRef) -> Result<FeedId> {
    const MOST_IDS: usize = 10;
    let first = at_url.first().ok_or_else(|| no_such_feed(name))?;
    if at_url.iter().all(|one| one.access == first.access) {
        return Ok(first.feed);
    }
    let ids: Vec<_> = at_url.iter().take(MOST_IDS).map(|one| one.feed.to_string()).collect();
    let message = format!(
        "{} feeds have or had the URL {name}, since private ones are kept apart; name one by its \
         id, such as {}",
        at_url.len(),
        ids.join(", ")
    );
    Err(Error::Conflict(Note::new("several_feeds", message)))
}

fn no_such_feed(name: &FeedRef) -> Error {
    let message = format!("there is no feed {name}; `mannerly feeds list` shows them all");
    Error::NotFound(Note::new("no_such_feed", message))
}

fn valid_name(name: &str) -> Result<&str> {
    if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        let message =
            format!("a reader's name takes 1 to {LONGEST_NAME} bytes, and no control characters");
        return Err(Error::Invalid(Note::new("bad_reader_name", message)));
    }
    Ok(name)
}
