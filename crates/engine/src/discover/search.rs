//! The requests of one discovery: the URL, and then the links of the page there.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::StatusCode;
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
    start: Start,
    deadline: Instant,
    found: Discovery,
    tried: HashSet<Url>,
    /// Where the redirects of each feed that was found ended.
    sources: HashSet<Url>,
    /// The first failure of a link that says nothing of what is there.
    obstacle: Option<Note>,
}

enum LinkEnd {
    Feed(Box<ProbedFeed>),
    /// A web page, and the first of its links that may be feeds.
    Page(Note, Vec<Url>),
    /// It may well be a feed.
    Unreached(Note),
    Failed(Note),
}

impl<'a> Search<'a> {
    pub fn new(context: &FeedContext, parser: &'a FeedParser, start: Start) -> Self {
        Self {
            probe: Probe::new(context, parser, drop_entries).impatient(),
            deadline: Instant::now() + TIME_LIMIT,
            found: Discovery::default(),
            tried: HashSet::from([start.url.clone()]),
            sources: HashSet::new(),
            obstacle: None,
            start,
        }
    }

    pub async fn run(mut self) -> Result<Discovery, Note> {
        let first = async { self.inspect(self.fetch_start().await).await };
        let (cause, document) = match timeout_at(self.deadline, first).await {
            Ok(Ok(feed)) => {
                self.add_feed(feed);
                return Ok(self.found);
            }
            Ok(Err(NoFeed::Other(cause, document))) => (cause, *document),
            Ok(Err(no_feed)) => return Err(no_feed.failure().cause),
            Err(_) => return Err(out_of_time()),
        };

        let (url, is_page) = (document.url.clone(), document.page.is_some());
        let FeedLinks { declared, mut likely } = self.links_of(document).await;
        self.try_links(declared).await;
        if self.obstacle.is_some() {
            // The site's feed may soon be back, and one of its blogroll must not take its place.
            likely.retain(|link| link.host() == url.host());
        }
        if self.found.feeds.is_empty() {
            // On many news sites, "RSS" leads to a page that lists their feeds.
            let pages = self.try_links(likely).await;
            let list = pages.into_iter().find(|(link, _)| link.host() == url.host());
            if let Some((_, links)) = list
                && self.found.feeds.is_empty()
            {
                self.try_links(links).await;
            }
        }
        if self.found.feeds.is_empty() {
            self.found.error = Some(self.why_none(is_page, cause));
        }
        Ok(self.found)
    }

    async fn fetch_start(&self) -> Fetched {
        let over_https = self.probe.fetch(self.start.url.clone());
        let Some(http_url) = self.start.over_http() else { return over_https.await };
        match timeout(HTTPS_TIME_LIMIT, over_https).await {
            Ok(fetched) if !could_not_connect(&fetched) => fetched,
            _ => self.probe.fetch(http_url).await,
        }
    }

    async fn inspect(&self, fetched: Fetched) -> Result<ProbedFeed, NoFeed> {
        // A check's words for this speak of a feed that is gone.
        if let FetchEnd::Answered(response) = &fetched.end
            && let status @ (StatusCode::NOT_FOUND | StatusCode::GONE) = response.head.status
        {
            let message = format!("the server answered {status}; check the URL");
            return Err(NoFeed::Failed(Note::new("not_found", message).into()));
        }
        self.probe.inspect(fetched).await
    }

    async fn links_of(&self, OtherDocument { url, head, page }: OtherDocument) -> FeedLinks {
        let url = urls::without_credentials(url);
        self.probe.parser.feed_links(page.unwrap_or_default(), head.headers, url).await
    }

    /// Returns those that are web pages, each with its own links.
    async fn try_links(&mut self, links: Vec<Url>) -> Vec<(Url, Vec<Url>)> {
        // A login that was typed goes along to its own origin.
        let links = links.into_iter().map(|link| feed_link(&self.start.url, link));
        let untried = links.filter(|link| self.tried.insert(link.clone()));
        let links: Vec<_> = untried.take(MOST_ALTERNATES).collect();
        // Unordered, so that a link that hangs keeps no later one from starting.
        let reads = stream::iter(links.into_iter().enumerate())
            .map(async |(place, link)| (place, self.read_in_time(link.clone()).await, link))
            .buffer_unordered(LINKS_AT_ONCE);
        let mut ends: Vec<_> = reads.collect().await;
        ends.sort_by_key(|(place, ..)| *place);

        let mut pages = Vec::new();
        for (_, end, link) in ends {
            let url = urls::without_credentials(link);
            let error = match end {
                LinkEnd::Feed(feed) => {
                    self.add_feed(*feed);
                    continue;
                }
                LinkEnd::Page(error, links) => {
                    pages.push((url.clone(), links));
                    error
                }
                LinkEnd::Unreached(error) => {
                    let message = format!("the page's link to {url} failed: {error}");
                    self.obstacle.get_or_insert(Note { code: error.code.clone(), message });
                    error
                }
                LinkEnd::Failed(error) => error,
            };
            self.found.failed.push(FailedLink { url, error });
        }
        pages
    }

    async fn read_in_time(&self, link: Url) -> LinkEnd {
        if Instant::now() < self.deadline
            && let Ok(end) = timeout_at(self.deadline, self.read_link(link)).await
        {
            return end;
        }
        LinkEnd::Unreached(out_of_time())
    }

    async fn read_link(&self, link: Url) -> LinkEnd {
        let fetched = self.probe.fetch(link).await;
        if let FetchEnd::Failed(error) = &fetched.end
            && error.is_disallowed()
        {
            return LinkEnd::Unreached(error.note());
        }
        match self.inspect(fetched).await {
            Ok(feed) => LinkEnd::Feed(Box::new(feed)),
            Err(NoFeed::Other(cause, document)) if document.page.is_some() => {
                let FeedLinks { declared, likely } = self.links_of(*document).await;
                // Some may have been tried already.
                let links = declared.into_iter().chain(likely).take(3 * MOST_ALTERNATES);
                LinkEnd::Page(cause, links.collect())
            }
            Err(NoFeed::Transient(failure)) => LinkEnd::Unreached(failure.cause),
            Err(no_feed) => LinkEnd::Failed(no_feed.failure().cause),
        }
    }

    fn add_feed(&mut self, feed: ProbedFeed) {
        if self.sources.insert(feed.last_url.clone()) {
            self.found.feeds.push(feed.into());
        }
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
