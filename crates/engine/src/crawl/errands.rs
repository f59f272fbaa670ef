//! The requests that are not for pages: robots.txt and sitemaps.

use bytes::Bytes;
use http::StatusCode;
use mannerly_fetch::{BodyLimit, End, Error, Request};
use mannerly_formats::robots::Robots;
use mannerly_formats::sitemap::SitemapError;
use mannerly_formats::{headers, sitemap, urls};
use mannerly_policy::Note;
use mannerly_policy::crawl::Evidence;
use mannerly_store::crawls::sitemaps::{Sitemap, Source, State};
use url::Url;

use super::visit::{Context, answered_with};

/// The protocol allows one index above a sitemap; real sites have a few.
const MOST_INDEXES: u8 = 4;

/// How the request for a file ended, after its redirects.
pub(super) enum File {
    Read(Bytes),
    /// The server's answer is that there is none for us.
    Absent(StatusCode),
    Challenged,
    Refused,
    ServerError(Note),
    /// No response, a limit, an opt-out or the address guard.
    Failed(Error),
}

impl File {
    pub fn request(context: &Context, url: Url) -> Request {
        Request { cookies: true, limit: BodyLimit::Feed, ..context.request(url) }
    }

    pub fn of(end: End) -> Self {
        match end {
            End::RateLimited { .. } => Self::Refused,
            End::Failed(error) => Self::Failed(error),
            End::Answered(response) => match response.head.status {
                _ if headers::is_challenge(&response.head.headers) => Self::Challenged,
                status if status.is_server_error() => Self::ServerError(answered_with(status)),
                status if status.is_success() => {
                    response.body.into_bytes().map_or_else(Self::Failed, Self::Read)
                }
                status => Self::Absent(status),
            },
        }
    }

    fn may_pass(&self) -> bool {
        matches!(self, Self::ServerError(_))
            || matches!(self, Self::Failed(error) if error.is_network())
    }
}

/// What a sitemap gave.
pub(super) struct Reading {
    pub url: Url,
    pub state: State,
    pub error: Option<Note>,
    /// Whether a page that is not in `pages` is known not to be listed.
    pub evidence: Evidence,
    /// Where it was found in the end, and so what `pages` are relative to.
    pub base: Url,
    pub pages: Vec<String>,
    pub sitemaps: Vec<Sitemap>,
}

impl Reading {
    pub fn of(context: &Context, sitemap: Sitemap, base: Url, file: File) -> Self {
        let Sitemap { url, source } = sitemap;
        let state = match file {
            File::Challenged | File::Refused => State::OutOfReach,
            _ if file.may_pass() => State::OutOfReach,
            _ => State::Done,
        };
        let evidence = match file {
            File::Absent(StatusCode::NOT_FOUND | StatusCode::GONE) => Evidence::Gone,
            _ => Evidence::Unknown,
        };
        let (pages, sitemaps) = (Vec::new(), Vec::new());
        let mut reading = Self { url, state, error: None, evidence, base, pages, sitemaps };
        match source {
            Source::Robots => reading.read_robots(context, &file),
            _ => reading.error = reading.read(context, source, file).err(),
        }
        reading
    }

    fn read_robots(&mut self, context: &Context, file: &File) {
        if let File::Read(bytes) = file {
            self.sitemaps = named_by(&Robots::parse(bytes, &context.door.bot().name), &self.base);
        }
        if self.sitemaps.is_empty() {
            self.sitemaps.extend(guessed(&self.url));
        }
    }

    /// A site owes nobody a sitemap at the usual place, so its absence there is no error.
    fn read(&mut self, context: &Context, source: Source, file: File) -> Result<(), Note> {
        let bytes = match file {
            File::Read(bytes) => bytes,
            File::Absent(_) | File::Failed(Error::RedirectLoop) if source == Source::Guessed => {
                return Ok(());
            }
            File::Absent(status) => return Err(answered_with(status)),
            File::ServerError(why) => return Err(why),
            File::Failed(error) => return Err(error.note()),
            File::Challenged => return Err(Note::new("challenged", "a bot check answered")),
            File::Refused => return Err(Note::new("rate_limited", "a rate limit refused it")),
        };
        let limits = context.door.limits();
        let listed = match sitemap::Sitemap::parse(&bytes, limits.feed.bytes(), limits.xml_depth) {
            Err(SitemapError::NotASitemap(_)) if source == Source::Guessed => return Ok(()),
            listed => listed.map_err(|error| Note::new("bad_sitemap", error.to_string()))?,
        };
        self.pages = listed.pages;
        let indexes = if let Source::Named { indexes } = source { indexes + 1 } else { 1 };
        if indexes > MOST_INDEXES && !listed.sitemaps.is_empty() {
            let why = format!("it is an index beneath {MOST_INDEXES} others, which is the limit");
            return Err(Note::new("bad_sitemap", why));
        }
        self.sitemaps = resolved(&listed.sitemaps, &self.base, indexes);
        self.evidence = Evidence::Read;
        Ok(())
    }
}

pub(super) fn named_by(robots: &Robots, base: &Url) -> Vec<Sitemap> {
    resolved(&robots.sitemaps, base, 0)
}

pub(super) fn guessed(on: &Url) -> Option<Sitemap> {
    Some(Sitemap { url: on.join("/sitemap.xml").ok()?, source: Source::Guessed })
}

fn resolved(written: &[String], base: &Url, indexes: u8) -> Vec<Sitemap> {
    let found = written.iter().filter_map(|url| base.join(url).ok()).filter(urls::is_web);
    found
        .map(|url| Sitemap { url: urls::normalise(url, &[]), source: Source::Named { indexes } })
        .collect()
}
