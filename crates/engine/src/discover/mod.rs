//! Finds the feeds behind a URL that a reader has typed. It subscribes to nothing.

mod discovery;
mod search;
mod start;
#[cfg(test)]
mod tests;

use mannerly_store::validation_requests::Question;

pub use discovery::{DiscoveredFeed, Discovery, FailedLink};
pub(crate) use start::Start;

use crate::feeds::{FeedContext, FeedParser};
use crate::probe::unless_it_panics;
use crate::{Result, relay};
use search::Search;

#[derive(Clone)]
pub struct Discoverer {
    pub(crate) context: FeedContext,
    pub(crate) parser: FeedParser,
}

impl Discoverer {
    /// Finding none is an answer too.
    pub async fn discover(&self, typed: &str) -> Result<Discovery> {
        let start = Start::of(typed)?;
        let Some(site) = relay::foreign_site(&self.context, &start.url) else {
            return Ok(self.discover_here(start).await);
        };
        let question =
            if start.may_use_http { Question::DiscoverOverAnyScheme } else { Question::Discover };
        relay::ask_owner(&self.context, site, question, start.url).await
    }

    pub(crate) async fn discover_here(&self, start: Start) -> Discovery {
        let search = Search::new(&self.context, &self.parser, start);
        unless_it_panics(search.run()).await.unwrap_or_else(Discovery::of_failure)
    }
}
