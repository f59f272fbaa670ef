//! The requests for one article.

use std::time::Duration;

use http::header::{CONTENT_TYPE, COOKIE};
use mannerly_fetch::{
    Cookies, Credentials, Error, FetchEnd, Head, Purpose, Request, Response, Run,
};
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{robots, text, urls};
use mannerly_policy::crawl::outage::ROBOTS_DISALLOW;
use mannerly_policy::governor::{RunLimits, Work};
use mannerly_policy::{Note, Time};
use mannerly_store::feeds::Feed;
use url::Url;

use super::extractor::Page;
use super::outcome::Miss;
use super::robots::{RobotsCache, RobotsFile};
use crate::feeds::FeedContext;
use crate::given_headers;

/// Those of feed checks, with one connection.
pub(super) fn limits(context: &FeedContext) -> RunLimits {
    RunLimits { work: Work::Articles, connections: 1, ..context.config.feeds.limits() }
}

/// The host that refused may stay closed for longer than its site.
pub(super) fn closed_until(context: &FeedContext, url: &Url) -> Option<Time> {
    let governors = context.door.governors();
    let memory = governors.memory(&governors.site_of(url)?);
    memory.closed_until(url.host_str(), &limits(context), context.clock.now())
}

pub(super) struct Download<'a> {
    pub context: &'a FeedContext,
    pub robots: &'a RobotsCache,
    pub run: &'a Run<()>,
    /// No pause is waited out beyond this.
    pub deadline: Time,
    /// The longest that a robots.txt on the way has asked for.
    pub crawl_delay: Duration,
    /// Whether the site was asked for the page, or refused its robots.txt.
    pub has_tested_site: bool,
}

impl Download<'_> {
    /// The door would follow redirects by itself, but each hop needs the leave of its robots.txt.
    pub async fn article(&mut self, feed: &Feed, link: Url) -> Result<Page, Miss> {
        let most_redirects = self.context.door.limits().redirects;
        let mut cookies = Cookies::default();
        let mut url = link.clone();
        for _ in 0..=most_redirects {
            url.set_fragment(None);
            self.context.door.check(&url).map_err(|error| Miss::of_error(&error))?;
            self.check_robots(&url).await?;

            let result = self.send(page_request(feed, &url, &cookies)).await?;
            self.has_tested_site = true;
            let response = result.map_err(|error| Miss::of_error(&error))?;
            let Some(target) = response.head.redirect(&url) else {
                return page_of(url, response);
            };
            cookies.store(&url, &response.head.headers);
            url = target.map_err(|error| Miss::of_error(&error))?;
            if is_front_page(&url) && !is_front_page(&link) && url.host() == link.host() {
                let message = "the page has gone: its link leads to the site's front page";
                return Err(Miss::Final(Note::new("not_found", message)));
            }
        }
        Err(Miss::of_error(&Error::TooManyRedirects(most_redirects)))
    }

    async fn check_robots(&mut self, page: &Url) -> Result<(), Miss> {
        let file = match self.robots.get(page, self.context.clock.now()) {
            Some(file) => file,
            None => self.fetch_robots(page).await?,
        };
        let rules = file.rules?;
        if !rules.allows(page) {
            return Err(Miss::Final(Note::new(ROBOTS_DISALLOW, "robots.txt disallows the page")));
        }
        self.crawl_delay = self.crawl_delay.max(rules.crawl_delay.unwrap_or_default());
        Ok(())
    }

    async fn fetch_robots(&mut self, page: &Url) -> Result<RobotsFile, Miss> {
        let mut url = urls::without_credentials(page.clone());
        url.set_path(robots::PATH);
        url.set_query(None);
        let result = self.send(Request::get(url, Purpose::FullText)).await?;
        let FeedContext { door, clock, .. } = self.context;
        let file = RobotsFile::read(result, &door.bot().name, clock.now());
        self.robots.insert(page, file.clone());
        Ok(file)
    }

    /// Waits for the site's turn, and waits out its refusals. The outer error is a rate limit.
    async fn send(&mut self, request: Request) -> Result<Result<Response, Error>, Miss> {
        let patience = self.deadline.since(self.context.clock.now());
        let fetched = self.run.fetch_within(request, patience).await;
        let until = match fetched.end {
            FetchEnd::Answered(response) => return Ok(Ok(response)),
            FetchEnd::Failed(error) => return Ok(Err(error)),
            FetchEnd::RateLimited { until, .. } => until,
        };
        match until.max(closed_until(self.context, &fetched.url)) {
            Some(until) if fetched.refusals == 0 => Err(Miss::Postponed(until)),
            until => {
                self.has_tested_site = true;
                Err(Miss::refused(until))
            }
        }
    }
}

fn is_front_page(url: &Url) -> bool {
    url.path() == "/" && url.query().is_none()
}

/// The feed's login and headers go along only where they would for the feed itself.
fn page_request(feed: &Feed, url: &Url, cookies: &Cookies) -> Request {
    // They were checked when they were given.
    let headers = given_headers::checked(feed.access.headers.iter()).unwrap_or_default();
    let mut request = Request {
        credentials: Some(Credentials::of_feed(&feed.url, headers)),
        follows_redirects: false,
        wants_body: |head| head.status.is_success() && other_type(head).is_none(),
        ..Request::get(url.clone(), Purpose::FullText)
    };
    request.headers.extend(cookies.header(url).map(|value| (COOKIE, value)));
    request
}

/// The type of a body that says that it is not HTML.
fn other_type(head: &Head) -> Option<ContentType> {
    ContentType::of(&head.headers).filter(|kind| !kind.is_html())
}

fn page_of(url: Url, Response { head, body }: Response) -> Result<Page, Miss> {
    if !head.status.is_success() || headers::is_challenge(&head.headers) {
        return Err(Miss::of_head(&head));
    }
    if let Some(ContentType { media_type }) = other_type(&head) {
        let media_type = text::excerpt(&media_type);
        let message = format!("the link leads to {media_type}, and not to a web page");
        return Err(Miss::Final(Note::new("not_html", message)));
    }
    let body = body.into_bytes().map_err(|error| Miss::of_error(&error))?;
    Ok(Page { url, content_type: head.text(CONTENT_TYPE).map(str::to_owned), body })
}
