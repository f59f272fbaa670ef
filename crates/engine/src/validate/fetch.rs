//! The requests of one validation: the feed, perhaps by way of a page, and the feed once more to
//! see whether it is answered with 304.

use http::header::{CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use mannerly_fetch::{Door, FetchEnd, Fetched, Head, Purpose, Redirect, Request, Response};
use mannerly_formats::feed::{Document, FeedProblem};
use mannerly_formats::websub;
use mannerly_policy::governor::{RunLimits, Work};
use mannerly_policy::{Note, SECOND};
use url::Url;

use super::{Asker, http_problems, reduction};
use crate::feeds::check::redirects::feed_link;
use crate::feeds::check::{MOST_ALTERNATES, failure, is_page};
use crate::feeds::{FeedContext, FeedParser, ParseFailure, Unparsed};

pub(super) struct Validation<'a> {
    parser: &'a FeedParser,
    door: Door,
    limits: RunLimits,
    asker: Asker,
}

pub(super) struct FoundFeed {
    /// Where a subscription would stay: after permanent redirects, but not temporary ones.
    pub url: Url,
    pub document: Document,
    pub hub: Option<Url>,
    pub problems: Vec<FeedProblem>,
}

enum NoFeed {
    /// A web page, and the feeds that it offers.
    Page(Note, Vec<Url>),
    /// A refusal, or a failure that may pass.
    Transient(Note),
    Other(Note),
}

impl<'a> Validation<'a> {
    pub fn new(context: &FeedContext, parser: &'a FeedParser, typed: &Url, asker: Asker) -> Self {
        let mut limits = RunLimits { work: Work::Validator, ..context.config.feeds.limits() };
        let door = match asker {
            Asker::Operator => context.door.trusting(typed),
            Asker::Public => {
                limits.patience = limits.patience.min(10 * SECOND);
                context.door.clone()
            }
        };
        Self { parser, door, limits, asker }
    }

    pub async fn find_feed(&self, url: Url) -> Result<FoundFeed, Note> {
        let (mut cause, alternates) = match self.read(url.clone()).await {
            Ok(found) => return Ok(found),
            Err(NoFeed::Page(cause, alternates)) => (cause, alternates),
            Err(NoFeed::Transient(cause) | NoFeed::Other(cause)) => return Err(cause),
        };
        let mut first_failure = None;
        for link in alternates.into_iter().take(MOST_ALTERNATES) {
            match self.read(feed_link(&url, link.clone())).await {
                Ok(mut found) => {
                    found.problems.push(http_problems::found_through_page(self.asker.show(&url)));
                    return Ok(found);
                }
                Err(NoFeed::Transient(mut why)) => {
                    let link = self.asker.show(&link);
                    why.message = format!("the page's link to {link} failed: {why}");
                    return Err(why);
                }
                Err(NoFeed::Page(why, _) | NoFeed::Other(why)) => {
                    first_failure.get_or_insert((link, why));
                }
            }
        }
        cause.message += &match first_failure {
            Some((link, why)) => {
                format!(", whose link to {} failed: {why}", self.asker.show(&link))
            }
            None => ", which links to no feed".to_owned(),
        };
        Err(cause)
    }

    async fn read(&self, url: Url) -> Result<FoundFeed, NoFeed> {
        let request = Request::get(url.clone(), Purpose::Validator);
        let Fetched { redirects, url: last_url, end, .. } =
            self.door.fetch(request, self.limits).await;
        let (head, document, mut problems) =
            self.inspect(successful(end)?, last_url.clone()).await?;

        let links = websub::header_links(&head.headers, &last_url);
        problems
            .extend(redirects.iter().map(|redirect| http_problems::redirect(redirect, self.asker)));
        problems.extend(http_problems::wrong_content_type(&head, document.format));
        problems.extend(http_problems::hub_without_self(&links, &document));
        problems.extend(self.ask_again(last_url, &head).await);
        let hub = links.hubs.first().or(document.hubs.first()).cloned();
        let moved = redirects.into_iter().take_while(Redirect::is_permanent).last();
        Ok(FoundFeed { url: moved.map_or(url, |redirect| redirect.to), document, hub, problems })
    }

    async fn inspect(
        &self,
        response: Response,
        url: Url,
    ) -> Result<(Head, Document, Vec<FeedProblem>), NoFeed> {
        let Response { head, body } = response;
        let body = body.into_bytes().map_err(|error| NoFeed::Other(error.note()))?;
        let content_type = head.text(CONTENT_TYPE).map(str::to_owned);
        let unparsed = Unparsed {
            body: body.clone(),
            content_type: content_type.clone(),
            url: Some(url.clone()),
        };
        let reduce = match self.asker {
            Asker::Operator => reduction::drop_html,
            Asker::Public => reduction::keep_first_entries,
        };
        match self.parser.inspect(unparsed, reduce).await {
            Ok((document, problems)) => Ok((head, document, problems)),
            Err(ParseFailure::NotAFeed(error)) if is_page(&error, &head) => {
                let page = self.parser.discover(body, content_type, url).await;
                Err(NoFeed::Page(error.note(), page.feeds))
            }
            Err(failure) => Err(NoFeed::Other(failure.note())),
        }
    }

    /// A request that is refused or fails tells nothing about 304, and is not repeated.
    async fn ask_again(&self, url: Url, head: &Head) -> Option<FeedProblem> {
        let mut request =
            Request { wants_body: |_| false, ..Request::get(url, Purpose::Validator) };
        for (validator, condition) in [(ETAG, IF_NONE_MATCH), (LAST_MODIFIED, IF_MODIFIED_SINCE)] {
            if let Some(value) = head.headers.get(validator).filter(|value| !value.is_empty()) {
                request.headers.insert(condition, value.clone());
            }
        }
        if request.headers.is_empty() {
            return Some(http_problems::no_validators());
        }
        match self.door.fetch(request, RunLimits { attempts: 1, ..self.limits }).await.end {
            FetchEnd::Answered(response) => http_problems::never_304(response.head.status),
            FetchEnd::RateLimited { .. } | FetchEnd::Failed(_) => None,
        }
    }
}

fn successful(end: FetchEnd) -> Result<Response, NoFeed> {
    let no_feed = if failure::is_transient(&end) { NoFeed::Transient } else { NoFeed::Other };
    match end {
        FetchEnd::Answered(response) if response.head.status.is_success() => Ok(response),
        FetchEnd::Answered(response) => Err(no_feed(failure::bad_status(&response.head))),
        FetchEnd::RateLimited { status, until } => {
            Err(no_feed(failure::rate_limited(status, until)))
        }
        FetchEnd::Failed(error) => Err(no_feed(error.note())),
    }
}
