//! The requests of one validation: the feed, perhaps by way of a page, and the feed once more to
//! see whether it is answered with 304.

use http::header::{CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use mannerly_fetch::{FetchEnd, Head, Purpose, Redirect, Request};
use mannerly_formats::feed::{Document, FeedProblem};
use mannerly_formats::websub;
use mannerly_policy::governor::RunLimits;
use url::Url;

use super::{Asker, http_problems, reduction};
use crate::feeds::check::MOST_ALTERNATES;
use crate::feeds::check::redirects::feed_link;
use crate::feeds::{FeedContext, FeedParser};
use crate::probe::{Failure, NoFeed, OtherDocument, Probe, ProbedFeed};

pub(super) struct Validation<'a> {
    probe: Probe<'a>,
    asker: Asker,
}

pub(super) struct FoundFeed {
    /// Where a subscription would stay: after permanent redirects, but not temporary ones.
    pub url: Url,
    pub document: Document,
    pub hub: Option<Url>,
    pub problems: Vec<FeedProblem>,
}

impl<'a> Validation<'a> {
    pub fn new(context: &FeedContext, parser: &'a FeedParser, typed: &Url, asker: Asker) -> Self {
        let probe = match asker {
            Asker::Operator => Probe {
                door: context.door.trusting(typed),
                ..Probe::new(context, parser, reduction::drop_html)
            },
            Asker::Public => Probe::new(context, parser, reduction::keep_first_entries).impatient(),
        };
        Self { probe, asker }
    }

    pub async fn find_feed(&self, url: Url) -> Result<FoundFeed, Failure> {
        let (mut cause, other) = match self.read(url.clone()).await {
            Ok(found) => return Ok(found),
            Err(NoFeed::Other(cause, other)) => (cause, *other),
            Err(no_feed) => return Err(no_feed.failure()),
        };
        let OtherDocument { url: page_url, head, page: Some(page) } = other else {
            return Err(cause.into());
        };
        let content_type = head.text(CONTENT_TYPE).map(str::to_owned);
        let alternates = self.probe.parser.discover(page, content_type, page_url).await.feeds;
        let mut first_failure = None;
        for link in alternates.into_iter().take(MOST_ALTERNATES) {
            match self.read(feed_link(&url, link.clone())).await {
                Ok(mut found) => {
                    found.problems.push(http_problems::found_through_page(self.asker.show(&url)));
                    return Ok(found);
                }
                Err(NoFeed::Transient(mut failure)) => {
                    let (link, why) = (self.asker.show(&link), &failure.cause);
                    failure.cause.message = format!("the page's link to {link} failed: {why}");
                    return Err(failure);
                }
                Err(no_feed) => {
                    first_failure.get_or_insert((link, no_feed.failure().cause));
                }
            }
        }
        cause.message += &match first_failure {
            Some((link, why)) => {
                format!(", whose link to {} failed: {why}", self.asker.show(&link))
            }
            None => ", which links to no feed".to_owned(),
        };
        Err(cause.into())
    }

    async fn read(&self, url: Url) -> Result<FoundFeed, NoFeed> {
        let ProbedFeed { last_url, redirects, head, document, mut problems } =
            self.probe.read(url.clone()).await?;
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
        let limits = RunLimits { attempts: 1, ..self.probe.limits };
        match self.probe.door.fetch(request, limits).await.end {
            FetchEnd::Answered(response) => http_problems::never_304(response.head.status),
            FetchEnd::RateLimited { .. } | FetchEnd::Failed(_) => None,
        }
    }
}
