//! Finding a crawl by its place among the others.

use std::str::FromStr;

use mannerly_policy::Note;
use mannerly_store::crawls::{Crawl, CrawlId, history};
use serde::Deserialize;

use super::Crawls;
use crate::{Error, Result};

/// How a user names a crawl.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum CrawlName {
    Id(CrawlId),
    /// The one that was created last.
    Last,
}

impl FromStr for CrawlName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            name if name.eq_ignore_ascii_case("last") => Ok(Self::Last),
            id => match id.parse() {
                Ok(id) => Ok(Self::Id(CrawlId(id))),
                Err(_) => Err("a crawl is named by its number, or by `last`"),
            },
        }
    }
}

impl TryFrom<String> for CrawlName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Crawls {
    pub async fn named(&self, name: CrawlName) -> Result<CrawlId> {
        if let CrawlName::Id(id) = name {
            return Ok(id);
        }
        let last = self.list(0, 1).await?.items.pop().map(|crawl| crawl.id);
        last.ok_or_else(|| no_crawl("there is no crawl yet; `mannerly crawl URL` makes one".into()))
    }

    /// The crawls of the same start URL up to and including this one, newest first.
    pub async fn history(&self, id: CrawlId, limit: usize) -> Result<Vec<Crawl>> {
        Ok(self.store.read(move |tx| history::list(tx, id, limit)).await?)
    }

    /// The one before it of the same start URL.
    pub async fn before(&self, id: CrawlId) -> Result<CrawlId> {
        let url = self.get(id).await?.url;
        let before = self.history(id, 2).await?.get(1).map(|crawl| crawl.id);
        before.ok_or_else(|| {
            no_crawl(format!("crawl {id} is the first of {url}; crawl it again to compare the two"))
        })
    }
}

fn no_crawl(why: String) -> Error {
    Error::NotFound(Note::new("no_such_crawl", why))
}
