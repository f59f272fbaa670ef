use std::time::Duration;

use mannerly_policy::audit::{
    self, AuditSummary, Coverage, FindingCounts, FindingKind, Likeness, OtherHosts,
};
use mannerly_policy::crawl::{Counts, CrawlState, SiteFolder, UrlKey};
use mannerly_policy::{Note, Rate, Time};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::Part;
use crate::processes::ProcessId;
use crate::sql::{AsJson, FromRow, SqlRow, id_type, params};
use crate::{Result, Tx};

id_type!(CrawlId);

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Crawl {
    pub id: CrawlId,
    /// A folder's is a `file:` URL.
    pub url: Url,
    /// The folder that was audited, as it was typed.
    pub folder: Option<String>,
    pub state: CrawlState,
    /// Those for robots.txt, sitemaps, assets and outside URLs too.
    pub requests: u64,
    /// By the audited site.
    pub refusals: u64,
    /// How long it has run, over all its resumptions.
    pub seconds: f64,
    pub advice: Vec<Note>,
    pub error: Option<Note>,
    pub pages: Counts,
    /// They are worked out when the crawl ends, and are all 0 until then.
    pub findings: FindingCounts,
    /// The percentage of tested pages that have no error.
    pub score: Option<f64>,
    pub coverage: Coverage,
    /// It failed part of the way, or the site kept pages from it, or showed only script shells or
    /// a sign-in form.
    pub incomplete: bool,
    /// The crawl of the same URL against which findings are new or mended.
    pub previous: Option<CrawlId>,
    pub new_findings: u64,
    pub mended_findings: u64,
    #[serde(skip)]
    pub kinds: Vec<FindingKind>,
    /// Whether its findings have been worked out.
    #[serde(skip)]
    pub is_reviewed: bool,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    /// Only while it runs.
    pub live: Option<Live>,
}

/// What a running crawl is doing now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = CrawlLive)]
pub struct Live {
    /// The connections that the governor allows now, and the setting.
    pub connections: u32,
    pub max_connections: u32,
    /// Requests per second, over the last few seconds.
    pub rate: f64,
    /// The rate that the site was measured to accept.
    pub pace: Option<Rate>,
    pub waiting: Option<Waiting>,
    /// The assets and outside URLs that are still to be checked.
    #[serde(default)]
    pub targets_left: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = CrawlWaiting)]
pub struct Waiting {
    pub reason: Note,
    pub until: Time,
}

/// Saved with every batch of pages, so that it always agrees with them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CrawlProgress {
    pub requests: u64,
    pub refusals: u64,
    pub elapsed: Duration,
    pub pages: Counts,
    /// The last turn (position in the queue) that was given out.
    #[serde(rename = "turns")]
    pub last_position: i64,
    /// The pages up to this position were tested for being a rate limiter's notice.
    pub notices_tested_to: i64,
    /// How many bytes of the WARC file are whole records.
    pub warc_length: u64,
    /// How many of the skipped pages are only counted, and have no row.
    pub unlisted: u64,
    /// A sitemap whose pages are stored in part.
    pub begun_sitemap: Option<UrlKey>,
    /// While a resumption makes pages pending again: the position that it has come to.
    pub reopened_to: Option<i64>,
    /// The last position in the queue of targets that was given out.
    pub last_target: i64,
    /// Some targets were past their limit, and have no row.
    pub has_spare_targets: bool,
    /// Some page has the browser ask by https for what it and its stylesheets name with http.
    pub upgrades_requests: bool,
    /// The page that the site gave with a 200 for a URL that it does not have.
    pub error_page: Option<Likeness>,
    /// Some outside site has answered, if only for its robots.txt.
    pub is_online: bool,
    pub other_hosts: OtherHosts,
    /// Why its pages may be those for strangers. A resumption does not ask for them again.
    pub session_doubt: Option<Note>,
}

/// What it takes to run a crawl, or to compare it with another.
#[derive(Debug)]
pub struct StoredCrawl<S> {
    pub settings: S,
    pub url: Url,
    /// Where the start URL's own redirects led.
    pub start_url: Url,
    pub progress: CrawlProgress,
    /// How often in a row its process died before it had stored a result.
    pub deaths: u32,
    pub audit: Option<AuditSummary>,
}

/// All that the store reads of a crawl's settings.
#[derive(Deserialize)]
struct FolderSetting {
    folder: Option<SiteFolder>,
}

pub(super) const COLUMNS: &str = "id, url, settings, state, process, progress, live, audit, advice, error, created_at, finished_at";

impl FromRow for Crawl {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (id, url, AsJson(FolderSetting { folder })) = row.take()?;
        let state = match row.take::<(CrawlState, Option<ProcessId>)>()? {
            (CrawlState::Running, None) => CrawlState::Interrupted,
            (state, _) => state,
        };
        let AsJson::<CrawlProgress>(progress) = row.take()?;
        let live: Option<AsJson<Live>> = row.take()?;
        let audit: Option<AsJson<AuditSummary>> = row.take()?;
        let is_reviewed = audit.is_some();
        let unreviewed =
            || AuditSummary { coverage: Coverage::of_pages(&progress.pages), ..Default::default() };
        let audit = audit.map_or_else(unreviewed, |audit| audit.0);
        let was_cut_short = state == CrawlState::Failed && progress.pages.ok > 0;
        Ok(Self {
            id,
            url,
            folder: folder.map(|folder| folder.typed),
            state,
            requests: progress.requests,
            refusals: progress.refusals,
            seconds: progress.elapsed.as_millis() as f64 / 1000.0,
            pages: progress.pages,
            findings: audit.counts(),
            score: audit::score(audit.tested_pages, audit.pages_with_errors),
            coverage: audit.coverage,
            incomplete: was_cut_short || audit.is_blind || progress.pages.out_of_reach() > 0,
            previous: audit.previous.map(CrawlId),
            new_findings: audit.new_findings,
            mended_findings: audit.mended_findings,
            kinds: audit.kinds,
            is_reviewed,
            live: if state == CrawlState::Running { live.map(|live| live.0) } else { None },
            advice: row.take::<AsJson<_>>()?.0,
            error: row.take()?,
            created_at: row.take()?,
            finished_at: row.take()?,
        })
    }
}

pub fn get(tx: &Tx, id: CrawlId) -> Result<Option<Crawl>> {
    tx.optional(&format!("SELECT {COLUMNS} FROM crawls WHERE id = ?1"), params![id])
}

pub(super) fn folder(tx: &Tx, id: CrawlId) -> Result<Option<SiteFolder>> {
    let settings = tx.optional("SELECT settings FROM crawls WHERE id = ?1", params![id])?;
    Ok(settings.and_then(|AsJson(FolderSetting { folder })| folder))
}

/// Newest first.
pub fn list(tx: &Tx, after: i64, limit: usize) -> Result<Part<Crawl>> {
    let below = if after > 0 { after } else { i64::MAX };
    let sql = format!("SELECT id, {COLUMNS} FROM crawls WHERE id < ?1 ORDER BY id DESC LIMIT ?2");
    Ok(Part::of(tx.all(&sql, params![below, limit.saturating_add(1)])?, after, limit))
}

pub fn stored<S: DeserializeOwned>(tx: &Tx, id: CrawlId) -> Result<StoredCrawl<S>> {
    let sql = "SELECT settings, url, home, progress, deaths, audit FROM crawls WHERE id = ?1";
    let ((AsJson(settings), url, start_url), AsJson(progress), deaths, audit) =
        tx.one(sql, params![id])?;
    let audit = Option::map(audit, |AsJson(audit)| audit);
    Ok(StoredCrawl { settings, url, start_url, progress, deaths, audit })
}
