//! Finding what a request names, or saying that it is not there.

use std::fmt;
use std::str::FromStr;

use mannerly_formats::urls::{self, UrlError};
use mannerly_policy::Note;
use mannerly_policy::schedule::Plans;
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::readers::{self, Reader};
use url::Url;

use super::Planner;
use crate::{Engine, Error, Result};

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
        text.trim().parse().map(Self::Id).or_else(|_| urls::typed(text).map(Self::Url))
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

impl Engine {
    /// As [`Engine::read_feeds`], for work that can be turned down.
    pub(super) async fn try_read_feeds<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Planner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read_feeds(|planner| apart(work(planner))).await?
    }

    /// As [`Engine::change_feeds`]. Work that is turned down must not have written anything.
    pub(super) async fn try_change_feeds<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Planner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.change_feeds(|planner| apart(work(planner))).await?
    }
}

/// The store must see its own errors, to undo the transaction.
fn apart<T>(result: Result<T>) -> mannerly_store::Result<Result<T>> {
    match result {
        Err(Error::Store(error)) => Err(error),
        other => Ok(other),
    }
}

impl Planner<'_> {
    pub(super) fn feed(&self, feed: &FeedRef) -> Result<Feed> {
        let found = match feed {
            FeedRef::Id(id) => feeds::get(self.tx, *id)?,
            FeedRef::Url(url) => feeds::at_url(self.tx, url)?,
        };
        found.ok_or_else(|| {
            let message = format!("there is no feed {feed}; `mannerly feeds list` shows them all");
            Error::NotFound(Note::new("no_such_feed", message))
        })
    }

    pub(super) fn reader(&self, name: &str) -> Result<Reader> {
        readers::named(self.tx, valid_name(name)?)?.ok_or_else(|| {
            let message =
                format!("there is no reader {name:?}; `mannerly readers list` shows them all");
            Error::NotFound(Note::new("no_such_reader", message))
        })
    }

    /// Naming a new reader creates them. Also says whether it did.
    pub(super) fn reader_or_new(&self, name: &str) -> Result<(Reader, bool)> {
        Ok(match readers::named(self.tx, valid_name(name)?)? {
            Some(reader) => (reader, false),
            None => (readers::insert(self.tx, name, Plans::DEFAULT)?, true),
        })
    }
}

fn valid_name(name: &str) -> Result<&str> {
    if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        let message =
            format!("a reader's name takes 1 to {LONGEST_NAME} bytes, and no control characters");
        return Err(Error::Invalid(Note::new("bad_reader_name", message)));
    }
    Ok(name)
}
