//! A web page that was added as a feed, and which of its links takes its place.

use http::StatusCode;
use mannerly_fetch::{Body, End, Error};
use mannerly_formats::{headers, urls};

use mannerly_store::feeds::{Feed, Validators};
use url::Url;

use super::examine::{Finding, Report, fetch_afresh};
use super::moving::keeps_credentials;
use crate::Engine;

/// How many of a page's `rel=alternate` links are tried.
pub(crate) const MOST_ALTERNATES: usize = 10;

/// Returns the report on the first link that is a feed, or on an earlier one that may yet be.
pub(super) async fn follow_links(engine: &Engine, feed: &Feed, page: Report) -> Report {
    let Finding::Page(_, links, page_offer) = &page.finding else { return page };
    // What has failed for as long as a feed may be missing is no longer failing for now.
    let is_patient = engine.now().since(feed.facts.added) < engine.config().feeds.gone_after();
    for link in links.iter().take(MOST_ALTERNATES) {
        let link = feed_link(&feed.url, link.clone());
        let mut found = fetch_afresh(engine, feed, link.clone(), page.preference()).await;
        let Finding::Document(seen, _) = &mut found.finding else {
            if found.is_refusal() || found.may_pass && is_patient {
                return found;
            }
            continue;
        };
        // A stranger's page must not choose the hub of a feed that others may come to follow.
        if seen.offer.is_none()
            && link.host() == feed.url.host()
            && found.redirected.moved_to.is_none()
        {
            seen.offer = page_offer.as_deref().cloned();
        }
        if keeps_credentials(feed, &link) {
            found.redirected.moved_to.get_or_insert(link);
        } else {
            // The page stays the feed's URL, and is followed again at each check.
            seen.validators = Validators::default();
            seen.body_hash = None;
            found.redirected = Default::default();
        }
        return found;
    }
    page
}

/// Whether a failure says nothing of what the URL is.
pub(crate) fn may_pass(end: &End) -> bool {
    let is_of_the_way =
        |error: &Error| error.is_network() && !matches!(error, Error::NoSuchHost { .. });
    match end {
        End::RateLimited { .. } => true,
        End::Failed(error) => is_of_the_way(error),
        End::Answered(response) => {
            let head = &response.head;
            head.status.is_server_error()
                || matches!(head.status, StatusCode::FORBIDDEN | StatusCode::REQUEST_TIMEOUT)
                || headers::is_challenge(&head.headers)
                || matches!(&response.body, Body::Failed(error) if is_of_the_way(error))
        }
    }
}

/// The URL to request for a feed that a document names. The document cannot give it a login.
pub(crate) fn feed_link(page: &Url, link: Url) -> Url {
    let mut link = urls::without_credentials(link);
    link.set_fragment(None);
    urls::with_login_of(page, link)
}
