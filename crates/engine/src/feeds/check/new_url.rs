//! Whether a feed has moved for good. It has only once a feed was read at the new URL, by a
//! request that any later check could make again.

use std::collections::HashSet;

use mannerly_fetch::Redirect;
use mannerly_formats::urls;
use mannerly_policy::identity::Mark;
use mannerly_policy::routes::Preference;
use mannerly_store::feeds::Feed;
use url::Url;

use super::discovery::feed_link;
use super::examine::{Finding, Report, fetch_afresh};
use crate::Engine;

/// What a request's redirects say of the feed.
#[derive(Default)]
pub(super) struct Redirected {
    /// The end of the unbroken run of permanent redirects from the start, as far as the feed's
    /// credentials go along and no cookie was needed.
    pub moved_to: Option<Url>,
    /// The end of that run, if a cookie was set on the way there.
    with_cookies: Option<Url>,
    /// They led to the feed's own URL.
    came_back: bool,
}

impl Redirected {
    pub fn of(feed: &Feed, redirects: &[Redirect]) -> Self {
        if redirects.iter().any(|redirect| redirect.to == feed.url) {
            return Self { came_back: true, ..Self::default() };
        }
        let mut redirected = Self::default();
        for redirect in redirects {
            if !redirect.is_permanent() || !keeps_credentials(feed, &redirect.to) {
                break;
            }
            if redirect.with_cookies {
                redirected.with_cookies = Some(redirect.to.clone());
            } else {
                redirected.moved_to = Some(redirect.to.clone());
            }
        }
        redirected
    }
}

/// Whether the feed would be asked at `url` with the credentials that it has now, and no others.
pub(super) fn keeps_credentials(feed: &Feed, url: &Url) -> bool {
    let has_credentials = urls::has_login(&feed.url) || !feed.access.headers.is_empty();
    urls::have_same_login(&feed.url, url)
        && (!has_credentials || urls::credentials_go_along(&feed.url, url))
}

/// A URL that the feed may have moved to, and that has yet to be read by itself.
pub(super) struct Lead {
    url: Url,
    /// What it must list: a cookie may have been all that showed these posts.
    posts: HashSet<Mark>,
    route: Preference,
}

pub(super) enum Pursuit {
    Arrived(Box<Report>),
    /// The URL leads back to the feed, so it need not be tried again.
    Circular,
    Unconfirmed,
}

impl Lead {
    /// `None` also if the report is of a move itself.
    pub fn of(feed: &Feed, report: &Report) -> Option<Self> {
        let Redirected { moved_to, with_cookies, .. } = &report.redirected;
        let unconditional =
            |url: Url| Self { url, posts: HashSet::new(), route: report.preference() };
        let seen = match (&report.finding, moved_to, with_cookies) {
            (Finding::Page(..) | Finding::Problem(..), ..) => return None,
            (Finding::Document(..), Some(_), _) => return None,
            (_, Some(url), _) => return Some(unconditional(url.clone())),
            (Finding::Document(_, reading), None, Some(url)) => {
                return Some(Self {
                    posts: reading.posts().collect(),
                    ..unconditional(url.clone())
                });
            }
            (Finding::NotModified(seen) | Finding::SameBody(seen), ..) => seen,
            (Finding::Document(seen, _), ..) => seen,
        };
        let url = feed_link(&feed.url, seen.new_url.clone()?);
        (url != feed.url && keeps_credentials(feed, &url)).then(|| unconditional(url))
    }

    pub async fn pursue(self, engine: &Engine, feed: &Feed) -> Pursuit {
        let mut report = fetch_afresh(engine, feed, self.url.clone(), self.route).await;
        let Finding::Document(seen, reading) = &report.finding else { return Pursuit::Unconfirmed };
        let points_back = |url: &Url| feed_link(&feed.url, url.clone()) == feed.url;
        if report.redirected.came_back || seen.new_url.as_ref().is_some_and(points_back) {
            return Pursuit::Circular;
        }
        if !self.posts.is_subset(&reading.posts().collect()) {
            return Pursuit::Unconfirmed;
        }
        report.redirected.moved_to.get_or_insert(self.url);
        Pursuit::Arrived(Box::new(report))
    }
}
