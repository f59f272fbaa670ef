//! A crawl's options, with all that was decided from them when it began.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use mannerly_formats::urls;
use mannerly_policy::crawl::{Bounds, CrawlScope, SiteFolder};
use mannerly_policy::{MINUTE, governor};
use serde::{Deserialize, Serialize};
use url::Url;

use super::archive::ArchiveId;
use super::folder::FolderIndex;
use super::options::CrawlOptions;
use super::session::SignInOptions;
use crate::Result;

/// An outside URL that would have to wait longer stays unverified.
const OUTSIDE_PATIENCE: Duration = MINUTE.saturating_mul(3);
/// Nobody waits for an outside site that is down to come back.
const OUTSIDE_FAILURES_TO_STOP: u32 = 4;

/// What a crawl keeps, so that it resumes as it began whatever the configuration says by then.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CrawlSettings {
    pub options: CrawlOptions,
    pub bounds: Bounds,
    /// The configuration's number, over which a site's own setting wins.
    usual_connections: Option<NonZeroU32>,
    /// An operator typed the URL, so a command lets its host past the address guard.
    pub typed: bool,
    pub archive: Option<ArchiveId>,
    pub folder: Option<SiteFolder>,
    /// It is read again for each resumption.
    pub cookie_file: Option<PathBuf>,
}

impl CrawlSettings {
    /// `limits` and `usual_connections` are the configuration's.
    pub fn new(
        options: CrawlOptions,
        limits: Bounds,
        usual_connections: Option<NonZeroU32>,
    ) -> Self {
        let bounds = Bounds {
            max_pages: options.max_pages.map_or(limits.max_pages, NonZeroU64::get),
            max_depth: options.max_depth.unwrap_or(limits.max_depth),
            ..limits
        };
        Self {
            options,
            bounds,
            usual_connections,
            typed: false,
            archive: None,
            folder: None,
            cookie_file: None,
        }
    }

    pub fn sign_in(&self) -> Result<SignInOptions<'_>> {
        self.options.sign_in(self.cookie_file.as_deref())
    }

    /// Whether a sign-out link could end a session.
    pub fn has_credentials(&self) -> bool {
        self.options.has_credentials() || self.options.login.is_some() || self.cookie_file.is_some()
    }

    pub fn scope(&self, start_url: &Url) -> Result<CrawlScope> {
        Ok(self.options.scope(start_url)?.within(self.folder.clone()))
    }

    /// What a typed URL, path or file may mean, as the inventory spells it. There is at least one.
    pub async fn page_urls(&self, start_url: &Url, typed: &str) -> Result<Vec<Url>> {
        let typed = typed.trim();
        if let Some(url) = self.folder.as_ref().and_then(|folder| folder.url_of_file(typed)) {
            return Ok(vec![url]);
        }
        let mut meant = self.scope(start_url)?.pages_without_scheme(start_url, typed);
        if meant.is_empty() {
            meant.push(urls::parse_typed_whole(typed)?);
        }
        // Once the folder is gone, a page is known only by the name of its file.
        if let Some(folder) = self.folder.clone()
            && let Ok(index) = FolderIndex::of(folder).await
        {
            meant = meant.into_iter().map(|url| index.locate(url)).collect();
        }
        Ok(meant.into_iter().map(|url| self.options.in_inventory(url, typed)).collect())
    }

    pub fn limits(&self) -> governor::RunLimits {
        let usual = governor::RunLimits::CRAWL;
        let options = &self.options;
        governor::RunLimits {
            connections: self.usual_connections.map_or(usual.connections, NonZeroU32::get),
            first_wait: options.retry_wait.unwrap_or(usual.first_wait),
            attempts: options.max_attempts.map_or(usual.attempts, NonZeroU32::get),
            failures_to_stop: self.bounds.max_errors_in_a_row.max(1),
            cap: options.max_retry_after.unwrap_or(usual.cap),
            own: governor::SiteSettings {
                connections: options.connections.map(NonZeroU32::get),
                max_rate: options.max_rate,
            },
            ..usual
        }
    }

    /// The crawl's own choices may make it gentler with outside sites, and never harder.
    pub fn outside_limits(&self) -> governor::RunLimits {
        let (own, usual) = (self.limits(), governor::RunLimits::CRAWL);
        let chosen = own.own.connections.unwrap_or(own.connections);
        governor::RunLimits {
            connections: chosen.min(usual.connections),
            first_wait: own.first_wait.max(usual.first_wait),
            attempts: own.attempts.min(usual.attempts),
            failures_to_stop: OUTSIDE_FAILURES_TO_STOP,
            patience: OUTSIDE_PATIENCE,
            ..usual
        }
    }
}
