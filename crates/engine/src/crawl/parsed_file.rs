//! Parsing a robots.txt or a sitemap, away from the crawler's loop.

use std::sync::Arc;

use http::StatusCode;
use mannerly_policy::governor::Symptom;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use tokio::task::spawn_blocking;
use url::Url;

use super::download::FileResult;
use super::fetcher::CrawlFetcher;
use super::parse_guard::{catching_panic, guarded};
use super::robots::RobotsAnswer;
use super::silent_refusals::identical_page_symptom;
use super::sitemaps::SitemapResult;

pub(super) enum ParsedFile {
    Robots(Box<ParsedRobots>),
    /// With the symptom that it would be, if it was a refusal.
    Sitemap(Box<SitemapResult>, Option<Symptom>),
}

pub(super) struct ParsedRobots {
    pub url: Url,
    pub file: FileResult,
    /// Of the last attempt that failed.
    pub last_status: Option<StatusCode>,
    pub answer: RobotsAnswer,
}

impl ParsedFile {
    pub async fn robots(
        fetcher: Arc<CrawlFetcher>,
        url: Url,
        file: FileResult,
        last_status: Option<StatusCode>,
    ) -> Self {
        let bot = &fetcher.door.bot().name;
        let read = async { RobotsAnswer::read(&url, &file, bot, fetcher.clock.now()) };
        // Only its start is read, so it needs no marker.
        let answer = catching_panic(read).await;
        let answer = answer.unwrap_or_else(|why| RobotsAnswer::unreadable(&url, why));
        Self::Robots(Box::new(ParsedRobots { url, file, last_status, answer }))
    }

    pub async fn sitemap(
        fetcher: Arc<CrawlFetcher>,
        sitemap: KnownSitemap,
        found_at: Url,
        file: FileResult,
    ) -> Self {
        let (url, door) = (sitemap.url.clone(), fetcher.door.clone());
        let symptom = identical_page_symptom(&file);
        let bytes = if let FileResult::Read(body) = &file { body.len() } else { 0 };
        let read = async {
            match spawn_blocking(move || SitemapResult::read(&door, sitemap, found_at, file)).await
            {
                Ok(result) => result,
                Err(error) => std::panic::resume_unwind(Box::new(error)),
            }
        };
        let result = guarded(&fetcher.markers, &url, bytes, read).await;
        let result = result.unwrap_or_else(|why| SitemapResult::unreadable(url, why));
        Self::Sitemap(Box::new(result), symptom)
    }
}
