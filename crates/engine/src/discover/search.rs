//! The requests of one discovery: the URL, and then the links of the page there.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use itertools::Itertools;
use mannerly_fetch::{Error, FetchEnd, Fetched};
use mannerly_formats::feed::Document;
use mannerly_formats::html::FeedLinks;
use mannerly_formats::urls;
use mannerly_policy::{Note, SECOND, words};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::discovery::{Discovery, FailedLink};
use super::start::Start;
use crate::feeds::check::MOST_ALTERNATES;
use crate::feeds::check::redirects::feed_link;
use crate::feeds::{FeedContext, FeedParser};
use crate::probe::{NoFeed, OtherDocument, Probe, ProbedFeed};

/// Somebody waits for the answer.
const TIME_LIMIT: Duration = SECOND.saturating_mul(30);
/// A firewall may drop what comes to the port of `https`, and `http` then needs time too.
const HTTPS_TIME_LIMIT: Duration = SECOND.saturating_mul(15);
const LINKS_AT_ONCE: usize = 4;

pub(super) struct Search<'a> {
    probe: Probe<'a>,
    deadline: Instant,
    found: Discovery,
    /// Where the redirects of each feed that was found ended.
    sources: HashSet<Url>,
    /// The first failure of a link that says nothing of what is there.
    obstacle: Option<Note>,
}

impl<'a> Search<'a> {
    pub fn new(context: &FeedContext, parser: &'a FeedParser) -> Self {
        Self {
            probe: Probe::new(context, parser, drop_entries).impatient(),
            deadline: Instant::now() + TIME_LIMIT,
            found: Discovery::default(),
            sources: HashSet::new(),
            obstacle: None,
        }
    }

    pub async fn run(mut self, start: Start) -> Result<Discovery, Note> {
        let first = async { self.probe.inspect(self.fetch_start(&start).await).await };
        let (cause, document) = match timeout_at(self.deadline, first).await {
            Ok(Ok(feed)) => {
                self.add_feed(feed);
                return Ok(self.found);
            }
            Ok(Err(NoFeed::Other(cause, document))) => (cause, *document),
            Ok(Err(failure)) => return Err(failure.note()),
            Err(_) => return Err(out_of_time()),
        };

        let OtherDocument { url, head, page } = document;
        let is_page = page.is_some();
        let bare_url = urls::without_credentials(url);
        let FeedLinks { declared, likely } =
            self.probe.parser.feed_links(page.unwrap_or_default(), head.headers, bare_url).await;
        self.try_links(&start.url, declared).await;
        if self.found.feeds.is_empty() {
            self.try_links(&start.url, likely).await;
        }
        if self.found.feeds.is_empty() {
            self.found.error = Some(self.why_none(is_page, cause));
        }
        Ok(self.found)
    }

    async fn fetch_start(&self, start: &Start) -> Fetched {
        let over_https = self.probe.fetch(start.url.clone());
        let Some(http_url) = start.over_http() else { return over_https.await };
        match timeout(HTTPS_TIME_LIMIT, over_https).await {
            Ok(fetched) if !could_not_connect(&fetched) => fetched,
            _ => self.probe.fetch(http_url).await,
        }
    }

    /// The login of the `typed` URL goes along to its own origin.
    async fn try_links(&mut self, typed: &Url, links: Vec<Url>) {
        let links = links.into_iter().map(|link| feed_link(typed, link)).unique();
        let links: Vec<_> = links.take(MOST_ALTERNATES).collect();
        // Unordered, so that a link that hangs keeps no later one from starting.
        let reads = stream::iter(links.into_iter().enumerate())
            .map(async |(place, link)| (place, self.read_link(link.clone()).await, link))
            .buffer_unordered(LINKS_AT_ONCE);
        let mut results: Vec<_> = reads.collect().await;
        results.sort_by_key(|(place, ..)| *place);
        for (_, result, link) in results {
            match result {
                Ok(feed) => self.add_feed(feed),
                Err(failure) => self.add_failure(link, failure),
            }
        }
    }

    async fn read_link(&self, link: Url) -> Result<ProbedFeed, NoFeed> {
        if Instant::now() >= self.deadline {
            return Err(NoFeed::Transient(out_of_time()));
        }
        let read = async {
            let fetched = self.probe.fetch(link).await;
            if let FetchEnd::Failed(error) = &fetched.end
                && error.is_disallowed()
            {
                return Err(NoFeed::Transient(error.note()));
            }
            match self.probe.inspect(fetched).await {
                // Its links are not followed, so its body need not be kept.
                Err(NoFeed::Other(cause, _)) => Err(NoFeed::Failed(cause)),
                result => result,
            }
        };
        timeout_at(self.deadline, read).await.unwrap_or(Err(NoFeed::Transient(out_of_time())))
    }

    fn add_feed(&mut self, feed: ProbedFeed) {
        if self.sources.insert(feed.last_url.clone()) {
            self.found.feeds.push(feed.into());
        }
    }

    fn add_failure(&mut self, link: Url, failure: NoFeed) {
        let is_obstacle = matches!(failure, NoFeed::Transient(_));
        let (url, error) = (urls::without_credentials(link), failure.note());
        if is_obstacle && self.obstacle.is_none() {
            let message = format!("the page's link to {url} failed: {error}");
            self.obstacle = Some(Note { code: error.code.clone(), message });
        }
        self.found.failed.push(FailedLink { url, error });
    }

    /// `cause` says why the first response was no feed.
    fn why_none(&mut self, is_page: bool, cause: Note) -> Note {
        if let Some(obstacle) = self.obstacle.take() {
            return obstacle;
        }
        match self.found.failed.first() {
            Some(FailedLink { url, error }) => Note::new(
                "links_not_feeds",
                format!("none of the page's links gave a feed; the first is {url}: {error}"),
            ),
            None if is_page => Note::new(
                "no_feed_link",
                "the page links to no feed; if the site has one, give that feed's own URL",
            ),
            None => cause,
        }
    }
}

/// A bad certificate is not among these: it is no reason to go without one.
fn could_not_connect(fetched: &Fetched) -> bool {
    let FetchEnd::Failed(error) = &fetched.end else { return false };
    fetched.redirects.is_empty()
        && matches!(
            error,
            Error::ConnectionRefused { .. }
                | Error::Connection { .. }
                | Error::Tls { .. }
                | Error::Timeout { .. }
        )
}

fn drop_entries(document: &mut Document) {
    document.entries = Vec::new();
}

fn out_of_time() -> Note {
    let limit = words::duration(TIME_LIMIT);
    Note::new("timeout", format!("the search was not done within {limit}; try again later"))
}
