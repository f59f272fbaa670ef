//! Finding and reading sitemaps.

use http::StatusCode;
use mannerly_fetch::{Door, Error};
use mannerly_formats::robots::Robots;
use mannerly_formats::sitemap::SitemapError;
use mannerly_formats::{Base, LinkList, sitemap, urls};
use mannerly_policy::Note;
use mannerly_policy::audit::Likeness;
use mannerly_policy::crawl::ReadState;
use mannerly_store::crawls::listings::SitemapListing;
use mannerly_store::crawls::sitemaps::{KnownSitemap, SitemapSource, SitemapState};
use url::Url;

use super::download::FileResult;
use super::flaws;
use super::link_resolver::{InvalidUrl, join};
use super::page_result::http_error;

/// The protocol allows one index above a sitemap; real sites have a few.
const MOST_INDEXES: u8 = 4;

/// What a sitemap gave.
pub(super) struct SitemapResult {
    pub url: Url,
    pub state: SitemapState,
    pub error: Option<Note>,
    /// Where it was found in the end, and so what `pages` are relative to.
    pub base: Url,
    /// What the site gave with a 200, if it has no sitemap at the URL that was guessed.
    pub error_page: Option<Likeness>,
    /// These two become keys in `listing` on their way into a batch.
    pub pages: LinkList,
    pub sitemaps: Vec<KnownSitemap>,
    pub listing: SitemapListing,
}

impl SitemapResult {
    fn empty(url: Url, base: Url, state: SitemapState, answer: ReadState) -> Self {
        let listing = SitemapListing::empty(answer);
        let (pages, sitemaps) = Default::default();
        Self { url, state, error: None, base, error_page: None, pages, sitemaps, listing }
    }

    pub fn unreadable(url: Url, why: Note) -> Self {
        let empty = Self::empty(url.clone(), url, SitemapState::Done, ReadState::Unknown);
        Self { error: Some(why), ..empty }
    }

    pub fn read(door: &Door, sitemap: KnownSitemap, base: Url, file: FileResult) -> Self {
        let KnownSitemap { url, source } = sitemap;
        let state = match &file {
            FileResult::Challenged | FileResult::Refused | FileResult::ServerError(_) => {
                SitemapState::OutOfReach
            }
            FileResult::Failed(error) if error.is_network() => SitemapState::OutOfReach,
            _ => SitemapState::Done,
        };
        let evidence = match file {
            FileResult::Absent(StatusCode::NOT_FOUND | StatusCode::GONE) => ReadState::Gone,
            _ => ReadState::Unknown,
        };
        let mut result = Self::empty(url, base, state, evidence);
        match source {
            SitemapSource::Robots => result.read_robots(door, &file),
            _ => result.error = result.parse(door, source, file).err(),
        }
        result
    }

    fn read_robots(&mut self, door: &Door, file: &FileResult) {
        if let FileResult::Read(bytes) = file {
            self.sitemaps = named_by(&Robots::parse(bytes, &door.bot().name), &self.base);
        }
        if self.sitemaps.is_empty() {
            self.sitemaps.extend(guessed(&self.url));
        }
    }

    /// A site owes nobody a sitemap at the usual place, so its absence there is no error.
    fn parse(&mut self, door: &Door, source: SitemapSource, file: FileResult) -> Result<(), Note> {
        let bytes = match file {
            FileResult::Read(bytes) => bytes,
            FileResult::Absent(_) | FileResult::Failed(Error::RedirectLoop)
                if source == SitemapSource::Guessed =>
            {
                return Ok(());
            }
            FileResult::Absent(status) => return Err(http_error(status)),
            FileResult::ServerError(why) => return Err(why),
            FileResult::Failed(error) => return Err(error.note()),
            FileResult::Challenged => return Err(Note::new("challenged", "a bot check answered")),
            FileResult::Refused => {
                return Err(Note::new("rate_limited", "a rate limit refused it"));
            }
        };
        let listed = match sitemap::ParsedSitemap::parse(&bytes, door.limits().xml_depth) {
            Err(SitemapError::NotASitemap(_)) if source == SitemapSource::Guessed => {
                let is_direct = self.base == self.url;
                self.error_page = is_direct.then(|| Likeness::of(&bytes, self.url.path()));
                return Ok(());
            }
            listed => listed.map_err(|error| Note::new("bad_sitemap", error.to_string()))?,
        };
        self.pages = listed.pages;
        let indexes = if let SitemapSource::Named { indexes } = source { indexes + 1 } else { 1 };
        if indexes > MOST_INDEXES && !listed.sitemaps.is_empty() {
            let why = format!("it is an index beneath {MOST_INDEXES} others, which is the limit");
            return Err(Note::new("bad_sitemap", why));
        }
        self.read_index(&listed.sitemaps, indexes);
        if listed.is_cut_short {
            let why = format!(
                "it lists more than {} pages or {} sitemaps, and only those were taken",
                sitemap::MOST_PAGES,
                sitemap::MOST_SITEMAPS
            );
            return Err(Note::new("bad_sitemap", why));
        }
        self.listing.answer = ReadState::Read;
        Ok(())
    }

    fn read_index(&mut self, sitemaps: &LinkList, indexes: u8) {
        let base = Base::of(self.base.clone());
        for written in sitemaps.iter() {
            match join(&base, written) {
                Ok(url) => self.sitemaps.extend(named(url, indexes)),
                Err(InvalidUrl(cause)) => {
                    flaws::add_invalid(&mut self.listing.flaws, &base, written, cause);
                }
            }
        }
    }
}

pub(super) fn named_by(robots: &Robots, base: &Url) -> Vec<KnownSitemap> {
    robots.sitemaps.iter().filter_map(|written| named(base.join(written).ok()?, 0)).collect()
}

pub(super) fn guessed(on: &Url) -> Option<KnownSitemap> {
    Some(KnownSitemap { url: on.join("/sitemap.xml").ok()?, source: SitemapSource::Guessed })
}

fn named(url: Url, indexes: u8) -> Option<KnownSitemap> {
    let source = SitemapSource::Named { indexes };
    urls::is_web(&url).then(|| KnownSitemap { url: urls::normalise(url, &[]), source })
}
