//! The requests of one validation: the feed, perhaps by way of a page, and the feed once more to
//! see whether it is answered with 304.

use http::header::{CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use mannerly_fetch::{Door, End, Fetched, Head, Purpose, Redirect, Request, Response};
use mannerly_formats::feed::{self, Document, Problem};
use mannerly_formats::{html, text, websub};
use mannerly_policy::Note;
use mannerly_policy::governor::{Limits, Work};
use url::Url;

use super::{Asker, delivery};
use crate::Engine;
use crate::feeds::check::discovery::{MOST_ALTERNATES, feed_link, may_pass};
use crate::feeds::check::examine::{bad_status, is_html, rate_limited_note};

pub(super) struct Visit<'a> {
    engine: &'a Engine,
    door: Door,
    limits: Limits,
    asker: Asker,
}

pub(super) struct Found {
    /// Where a subscription would stay: after permanent redirects, but not temporary ones.
    pub url: Url,
    pub document: Document,
    pub hub: Option<Url>,
    pub problems: Vec<Problem>,
}

enum Miss {
    /// A web page, and the feeds that it offers.
    Page(Note, Vec<Url>),
    /// A refusal, or a failure that may pass.
    ForNow(Note),
    Other(Note),
}

impl<'a> Visit<'a> {
    pub fn new(engine: &'a Engine, typed: &Url, asker: Asker) -> Self {
        let door = match asker {
            Asker::Operator => engine.door().trusting(typed),
            Asker::Public => engine.door().clone(),
        };
        let limits = engine.config().feeds.limits();
        let patience = limits.patience.min(asker.patience());
        Self { engine, door, limits: Limits { work: Work::Validator, patience, ..limits }, asker }
    }

    pub async fn find_feed(&self, url: Url) -> Result<Found, Note> {
        let (mut cause, alternates) = match self.read(url.clone()).await {
            Ok(found) => return Ok(found),
            Err(Miss::Page(cause, alternates)) => (cause, alternates),
            Err(Miss::ForNow(cause) | Miss::Other(cause)) => return Err(cause),
        };
        let mut first_miss = None;
        for link in alternates.into_iter().take(MOST_ALTERNATES) {
            match self.read(feed_link(&url, link.clone())).await {
                Ok(mut found) => {
                    found.problems.push(delivery::found_through_page(self.asker.show(&url)));
                    return Ok(found);
                }
                Err(Miss::ForNow(mut miss)) => {
                    let link = self.asker.show(&link);
                    miss.message = format!("the page's link to {link} failed: {miss}");
                    return Err(miss);
                }
                Err(Miss::Page(miss, _) | Miss::Other(miss)) => {
                    _ = first_miss.get_or_insert((link, miss))
                }
            }
        }
        cause.message += &match first_miss {
            Some((link, miss)) => {
                format!(", whose link to {} failed: {miss}", self.asker.show(&link))
            }
            None => ", which links to no feed".to_owned(),
        };
        Err(cause)
    }

    async fn read(&self, url: Url) -> Result<Found, Miss> {
        let request = Request::get(url.clone(), Purpose::Validator);
        let Fetched { redirects, url: last_url, end, .. } =
            self.door.fetch(request, self.limits).await;
        let (head, document, mut problems) =
            self.inspect(successful(end)?, last_url.clone()).await?;

        let links = websub::header_links(&head.headers, &last_url);
        problems.extend(redirects.iter().map(|redirect| delivery::redirect(redirect, self.asker)));
        problems.extend(delivery::wrong_content_type(&head, document.format));
        problems.extend(delivery::hub_without_self(&links, &document));
        problems.extend(self.ask_again(last_url, &head).await);
        let hub = links.hubs.first().or(document.hubs.first()).cloned();
        let moved = redirects.into_iter().take_while(Redirect::is_permanent).last();
        Ok(Found { url: moved.map_or(url, |redirect| redirect.to), document, hub, problems })
    }

    async fn inspect(
        &self,
        response: Response,
        url: Url,
    ) -> Result<(Head, Document, Vec<Problem>), Miss> {
        let Response { head, body } = response;
        let body = body.into_bytes().map_err(|error| Miss::Other(error.note()))?;
        let max_depth = self.engine.config().limits.xml_depth;
        let inspect = move || {
            let content_type = head.text(CONTENT_TYPE);
            match feed::inspect(&body, content_type, Some(&url), max_depth) {
                Ok((document, problems)) => Ok((head, document, problems)),
                Err(error) if error.is_web_page() || is_html(&head) => {
                    let page = html::discover(&text::decode(&body, content_type).text, &url);
                    Err(Miss::Page(error.note(), page.feeds))
                }
                Err(error) => Err(Miss::Other(error.note())),
            }
        };
        self.engine.feeds().compute(inspect).await
    }

    /// A request that is refused or fails tells nothing about 304, and is not repeated.
    async fn ask_again(&self, url: Url, head: &Head) -> Option<Problem> {
        let mut request =
            Request { wants_body: |_| false, ..Request::get(url, Purpose::Validator) };
        for (validator, condition) in [(ETAG, IF_NONE_MATCH), (LAST_MODIFIED, IF_MODIFIED_SINCE)] {
            if let Some(value) = head.headers.get(validator).filter(|value| !value.is_empty()) {
                request.headers.insert(condition, value.clone());
            }
        }
        if request.headers.is_empty() {
            return Some(delivery::no_validators());
        }
        match self.door.fetch(request, Limits { attempts: 1, ..self.limits }).await.end {
            End::Answered(response) => delivery::never_304(response.head.status),
            End::RateLimited { .. } | End::Failed(_) => None,
        }
    }
}

fn successful(end: End) -> Result<Response, Miss> {
    let miss = if may_pass(&end) { Miss::ForNow } else { Miss::Other };
    match end {
        End::Answered(response) if response.head.status.is_success() => Ok(response),
        End::Answered(response) => Err(miss(bad_status(&response.head))),
        End::RateLimited { status, until } => Err(miss(rate_limited_note(status, until))),
        End::Failed(error) => Err(miss(error.note())),
    }
}
