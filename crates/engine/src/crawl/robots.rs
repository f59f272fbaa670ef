//! What each origin's robots.txt lets a crawl do (<https://www.rfc-editor.org/rfc/rfc9309#section-2.3>).

use std::collections::HashMap;
use std::mem;
use std::time::Duration;

use mannerly_fetch::Error;
use mannerly_formats::robots::{self, Robots};
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::crawl::outage::{ROBOTS_DISALLOW, ROBOTS_UNREADABLE};
use mannerly_policy::{DAY, Note, Time};
use mannerly_store::crawls::frontier::PageOutcome;
use mannerly_store::crawls::sitemaps::{KnownSitemap, SitemapSource};
use url::{Position, Url};

use super::download::FileResult;
use super::page_result::{PageResult, error_row, rate_limited_row};
use super::pending_page::{PendingPage, requested_url};
use super::sitemaps;

/// <https://www.rfc-editor.org/rfc/rfc9309#section-2.4>
const MAX_AGE: Duration = DAY;

/// By origin.
#[derive(Default)]
pub(super) struct RobotsCache(HashMap<String, OriginRules>);

enum OriginRules {
    /// With the pages that wait for the robots.txt, and the rules that have expired.
    Fetching(Vec<PendingPage>, Option<Robots>),
    Known {
        robots: Robots,
        sitemaps: Vec<KnownSitemap>,
        read_at: Time,
    },
    /// None of the origin's pages is requested, and all get this row.
    Unavailable {
        row: Box<PageOutcome>,
        is_unreadable: bool,
    },
}

/// What a request for a robots.txt has told.
pub(super) struct RobotsAnswer {
    rules: OriginRules,
    /// If not, the file could not be had, and rules that have expired still hold.
    is_conclusive: bool,
}

pub(super) enum RobotsCheck {
    Allowed(PendingPage),
    Disallowed(PendingPage, Box<PageResult>),
    /// The cache keeps the page. The first of its origin returns the robots.txt to fetch.
    Waiting(Option<Url>),
}

pub(super) fn origin_of(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

impl RobotsCache {
    pub fn check(&mut self, page: PendingPage, now: Time) -> RobotsCheck {
        match self.0.get_mut(origin_of(&page.url)) {
            Some(OriginRules::Known { robots, read_at, .. }) if now.since(*read_at) <= MAX_AGE => {
                if robots.allows(&page.url) && robots.allows(requested_url(&page)) {
                    return RobotsCheck::Allowed(page);
                }
                let why = "robots.txt disallows it; --ignore-robots overrides that";
                let row =
                    PageOutcome::new(PageStatus::Disallowed, Some(Note::new(ROBOTS_DISALLOW, why)));
                RobotsCheck::Disallowed(page, PageResult::new(row))
            }
            Some(OriginRules::Unavailable { row, is_unreadable }) => {
                let mut result = PageResult::new(PageOutcome::clone(row));
                result.robots_unreadable = *is_unreadable;
                RobotsCheck::Disallowed(page, result)
            }
            Some(OriginRules::Fetching(waiting, _)) => {
                waiting.push(page);
                RobotsCheck::Waiting(None)
            }
            Some(OriginRules::Known { .. }) | None => {
                let origin = origin_of(&page.url).to_owned();
                let robots_url = page.url.join(robots::PATH).ok();
                let expired = match self.0.remove(&origin) {
                    Some(OriginRules::Known { robots, .. }) => Some(robots),
                    _ => None,
                };
                self.0.insert(origin, OriginRules::Fetching(vec![page], expired));
                RobotsCheck::Waiting(robots_url)
            }
        }
    }

    /// Takes in the robots.txt at `url`, and returns its delay and the pages that waited for it.
    pub fn insert(
        &mut self,
        url: &Url,
        answer: RobotsAnswer,
        now: Time,
    ) -> (Option<Duration>, Vec<PendingPage>) {
        let (waiting, expired) = match self.0.remove(origin_of(url)) {
            Some(OriginRules::Fetching(waiting, expired)) => (waiting, expired),
            _ => (Vec::new(), None),
        };
        let rules = match expired {
            Some(robots) if !answer.is_conclusive => {
                OriginRules::Known { robots, sitemaps: Vec::new(), read_at: now }
            }
            _ => answer.rules,
        };
        let delay = match &rules {
            OriginRules::Known { robots, .. } => robots.crawl_delay,
            _ => None,
        };
        self.0.insert(origin_of(url).to_owned(), rules);
        (delay, waiting)
    }

    /// Has the robots.txt at `url` read again before any more of its origin's pages.
    pub fn forget(&mut self, url: &Url) {
        if let Some(OriginRules::Known { .. }) = self.0.get(origin_of(url)) {
            self.0.remove(origin_of(url));
        }
    }

    /// The sitemaps of a page's origin that have not been asked for yet. Only the start page's
    /// origin is searched for one that robots.txt does not name.
    pub fn take_sitemaps(&mut self, page: &PendingPage) -> Vec<KnownSitemap> {
        let is_start = page.depth == 0;
        match self.0.get_mut(origin_of(&page.url)) {
            Some(OriginRules::Known { robots, .. }) if robots.sitemaps.is_empty() && is_start => {
                let guess = sitemaps::guessed(&page.url);
                guess.into_iter().filter(|guess| robots.allows(&guess.url)).collect()
            }
            Some(OriginRules::Known { sitemaps, .. }) => mem::take(sitemaps),
            // Its rules are ignored, but it may still name sitemaps.
            None if is_start => {
                let url = page.url.join(robots::PATH).into_iter();
                url.map(|url| KnownSitemap { url, source: SitemapSource::Robots }).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl RobotsAnswer {
    pub fn read(url: &Url, file: &FileResult, bot: &str, now: Time) -> Self {
        let is_conclusive = matches!(file, FileResult::Read(_) | FileResult::Absent(_));
        Self { rules: OriginRules::of(url, file, bot, now), is_conclusive }
    }

    pub fn unreadable(url: &Url, cause: Note) -> Self {
        let rules = OriginRules::unreadable(url, PageStatus::Disallowed, cause);
        Self { rules, is_conclusive: false }
    }
}

impl OriginRules {
    fn unreadable(url: &Url, status: PageStatus, cause: Note) -> Self {
        let message = format!("{url} could not be read: {cause}");
        let row = PageOutcome::new(status, Some(Note { message, ..cause }));
        Self::Unavailable { row: Box::new(row), is_unreadable: true }
    }

    fn of(url: &Url, file: &FileResult, bot: &str, read_at: Time) -> Self {
        let known =
            |robots| Self::Known { sitemaps: sitemaps::named_by(&robots, url), robots, read_at };
        let unavailable = |row| Self::Unavailable { row: Box::new(row), is_unreadable: false };
        let unreadable = |status, cause| Self::unreadable(url, status, cause);
        match file {
            FileResult::Read(bytes) => known(Robots::parse(bytes, bot)),
            FileResult::Absent(_) | FileResult::Challenged => known(Robots::default()),
            FileResult::Failed(
                Error::RedirectLoop | Error::TooManyRedirects(_) | Error::BadRedirect,
            ) => known(Robots::default()),
            FileResult::Refused => unavailable(rate_limited_row(0, None)),
            FileResult::Failed(error) if error.is_disallowed() => unavailable(error_row(error)),
            FileResult::Failed(error) => unreadable(PageStatus::Failed, error.note()),
            FileResult::ServerError(cause) => {
                let message = format!("{cause}; try again later, or use --ignore-robots");
                unreadable(PageStatus::Disallowed, Note::new(ROBOTS_UNREADABLE, message))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::crawl::{TargetKind, UrlKey};
    use mannerly_policy::{SECOND, Site};

    use super::*;

    #[test]
    fn rules_are_read_again_after_a_day_and_hold_if_that_fails() {
        let mut cache = RobotsCache::default();
        let read_at = Time::UNIX_EPOCH;
        let url: Url = "https://example.org/robots.txt".parse().unwrap();
        let answer = |file, at| RobotsAnswer::read(&url, &file, "Mannerly", at);
        let rules = FileResult::Read("User-agent: *\nDisallow: /page".into());
        cache.insert(&url, answer(rules, read_at), read_at);
        let page = || PendingPage {
            load: None,
            kind: TargetKind::Page,
            position: 1,
            key: UrlKey::of(&url),
            url: url.join("page").unwrap(),
            site: Site::from_stored("example.org"),
            depth: 1,
            redirects: None,
        };
        assert!(matches!(cache.check(page(), read_at + DAY), RobotsCheck::Disallowed(..)));
        let later = cache.check(page(), read_at + DAY + SECOND);
        assert!(matches!(later, RobotsCheck::Waiting(Some(again)) if again == url));

        let tried_at = read_at + DAY + SECOND;
        cache.insert(&url, answer(FileResult::Challenged, tried_at), tried_at);
        assert!(matches!(cache.check(page(), read_at + 2 * DAY), RobotsCheck::Disallowed(..)));
    }
}
