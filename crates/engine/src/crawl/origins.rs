//! What each origin's robots.txt lets a crawl do (<https://www.rfc-editor.org/rfc/rfc9309#section-2.3>).

use std::collections::HashMap;
use std::mem;
use std::time::Duration;

use mannerly_fetch::Error;
use mannerly_formats::robots::{self, Robots};
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::{DAY, Note, Time};
use mannerly_store::crawls::frontier::Outcome;
use mannerly_store::crawls::sitemaps::{Sitemap, Source};
use url::{Position, Url};

use super::Pending;
use super::errands::{self, File};
use super::visit::{self, Finding, Visit};

/// The code of a page that robots.txt disallows.
pub(super) const DISALLOWED: &str = "robots";

/// <https://www.rfc-editor.org/rfc/rfc9309#section-2.4>
const RULES_KEEP: Duration = DAY;

#[derive(Default)]
pub(super) struct Origins(HashMap<String, Origin>);

enum Origin {
    /// The pages that wait for its robots.txt, and the rules that held until now.
    Unknown(Vec<Pending>, Option<Robots>),
    Open {
        robots: Robots,
        sitemaps: Vec<Sitemap>,
        read_at: Time,
    },
    /// None of its pages is requested, and all end like this.
    Closed {
        outcome: Box<Outcome>,
        unreadable: bool,
    },
}

pub(super) enum Admission {
    Allowed(Pending),
    Barred(Box<Visit>),
    /// The page waits. The first of its origin brings the URL of the robots.txt to fetch.
    Parked(Option<Url>),
}

pub(super) fn name(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

impl Origins {
    pub fn admit(&mut self, page: Pending, now: Time) -> Admission {
        match self.0.get_mut(name(&page.url)).filter(|origin| !origin.is_stale(now)) {
            None => {
                let robots = page.url.join(robots::PATH).ok();
                let stale = match self.0.remove(name(&page.url)) {
                    Some(Origin::Open { robots, .. }) => Some(robots),
                    _ => None,
                };
                self.0.insert(name(&page.url).to_owned(), Origin::Unknown(vec![page], stale));
                Admission::Parked(robots)
            }
            Some(Origin::Unknown(parked, _)) => {
                parked.push(page);
                Admission::Parked(None)
            }
            Some(Origin::Open { robots, .. })
                if robots.allows(&page.url) && robots.allows(visit::spelled(&page)) =>
            {
                Admission::Allowed(page)
            }
            Some(Origin::Open { .. }) => {
                let why = Note::new(
                    DISALLOWED,
                    "robots.txt disallows it; --ignore-robots overrides that",
                );
                Admission::Barred(
                    Visit::ended(page, Outcome::new(PageStatus::Disallowed, Some(why))).into(),
                )
            }
            Some(Origin::Closed { outcome, unreadable }) => {
                let finding =
                    if *unreadable { Finding::RobotsUnreadable } else { Finding::Nothing };
                Admission::Barred(Visit { page, outcome: (**outcome).clone(), finding }.into())
            }
        }
    }

    /// Takes in the robots.txt at `url`, and returns its delay and the pages that waited for it.
    pub fn learn(
        &mut self,
        url: &Url,
        file: File,
        bot: &str,
        now: Time,
    ) -> (Option<Duration>, Vec<Pending>) {
        let (parked, stale) = match self.0.remove(name(url)) {
            Some(Origin::Unknown(parked, stale)) => (parked, stale),
            _ => (Vec::new(), None),
        };
        let origin = match stale.filter(|_| !matches!(file, File::Read(_) | File::Absent(_))) {
            // While the file cannot be had, the old rules hold.
            Some(robots) => Origin::Open { robots, sitemaps: Vec::new(), read_at: now },
            None => Origin::of(url, file, bot, now),
        };
        let delay =
            if let Origin::Open { robots, .. } = &origin { robots.crawl_delay } else { None };
        self.0.insert(name(url).to_owned(), origin);
        (delay, parked)
    }

    /// Has the robots.txt at `url` read again before any more of its origin's pages.
    pub fn forget(&mut self, url: &Url) {
        if let Some(Origin::Open { .. }) = self.0.get(name(url)) {
            self.0.remove(name(url));
        }
    }

    /// The sitemaps of a page's origin that have not been asked for yet. Only the start page's
    /// origin is searched for one that robots.txt does not name.
    pub fn take_sitemaps(&mut self, page: &Pending) -> Vec<Sitemap> {
        match self.0.get_mut(name(&page.url)) {
            Some(Origin::Open { robots, .. }) if robots.sitemaps.is_empty() && page.depth == 0 => {
                errands::guessed(&page.url)
                    .into_iter()
                    .filter(|guess| robots.allows(&guess.url))
                    .collect()
            }
            Some(Origin::Open { sitemaps, .. }) => mem::take(sitemaps),
            // Its rules are ignored, but it may still name sitemaps.
            None if page.depth == 0 => {
                let url = page.url.join(robots::PATH).into_iter();
                url.map(|url| Sitemap { url, source: Source::Robots }).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Origin {
    fn is_stale(&self, now: Time) -> bool {
        matches!(self, Self::Open { read_at, .. } if now.since(*read_at) > RULES_KEEP)
    }

    fn of(url: &Url, file: File, bot: &str, read_at: Time) -> Self {
        let open =
            |robots| Self::Open { sitemaps: errands::named_by(&robots, url), robots, read_at };
        let closed = |outcome| Self::Closed { outcome: Box::new(outcome), unreadable: false };
        let unreadable = |status, cause: Note| {
            let message = format!("{url} could not be read: {cause}");
            let outcome = Outcome::new(status, Some(Note { message, ..cause }));
            Self::Closed { outcome: Box::new(outcome), unreadable: true }
        };
        match file {
            File::Read(bytes) => open(Robots::parse(&bytes, bot)),
            File::Absent(_)
            | File::Challenged
            | File::Failed(Error::RedirectLoop | Error::TooManyRedirects(_) | Error::BadRedirect) => {
                open(Robots::default())
            }
            File::Refused => closed(visit::rate_limited(0, None)),
            File::Failed(error) if error.is_disallowed() => closed(visit::failure(&error)),
            File::Failed(error) => unreadable(PageStatus::Failed, error.note()),
            File::ServerError(cause) => {
                let message = format!("{cause}; try again later, or pass --ignore-robots");
                unreadable(PageStatus::Disallowed, Note::new("robots_unreadable", message))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::crawl::Key;
    use mannerly_policy::{SECOND, Site};

    use super::*;

    #[test]
    fn rules_are_read_again_after_a_day_and_hold_if_that_fails() {
        let (mut origins, read_at) = (Origins::default(), Time::UNIX_EPOCH);
        let url: Url = "https://example.org/robots.txt".parse().unwrap();
        origins.learn(
            &url,
            File::Read("User-agent: *\nDisallow: /page".into()),
            "Mannerly",
            read_at,
        );
        let page = || Pending {
            turn: 1,
            key: Key::of(&url),
            url: url.join("page").unwrap(),
            site: Site::from_stored("example.org"),
            depth: 1,
            chain: None,
        };
        assert!(matches!(origins.admit(page(), read_at + DAY), Admission::Barred(_)));
        let later = origins.admit(page(), read_at + DAY + SECOND);
        assert!(matches!(later, Admission::Parked(Some(again)) if again == url));

        origins.learn(&url, File::Challenged, "Mannerly", read_at + DAY + SECOND);
        assert!(matches!(origins.admit(page(), read_at + 2 * DAY), Admission::Barred(_)));
    }
}
