//! A crawl's changes of state. One process at a time holds the claim to run it.

use mannerly_policy::audit::AuditSummary;
use mannerly_policy::crawl::CrawlState;
use mannerly_policy::{Note, Site, Time};
use serde::Serialize;
use url::Url;

use super::{CrawlId, CrawlProgress, Live};
use crate::processes::ProcessId;
use crate::sql::{AsJson, params};
use crate::{Error, Result, Tx};

pub struct NewCrawl<S> {
    /// Crawls with the same one have one history.
    pub url: Url,
    pub start_url: Url,
    pub site: Site,
    pub settings: S,
    pub at: Time,
}

/// Who runs a crawl.
#[derive(Debug, Clone, Copy)]
pub struct CrawlOwner {
    pub process: ProcessId,
    /// A command's crawl waits for its user when it is interrupted; a service's resumes.
    pub is_command: bool,
}

pub struct CrawlEnd {
    pub state: CrawlState,
    pub advice: Vec<Note>,
    pub error: Option<Note>,
    pub at: Time,
    pub audit: Option<AuditSummary>,
}

impl CrawlEnd {
    /// With no advice, error or audit.
    pub fn plain(state: CrawlState, at: Time) -> Self {
        Self { state, advice: Vec::new(), error: None, at, audit: None }
    }
}

/// For a crawl that no process has: if it still says that it runs, its last one died.
const COUNT_DEATH: &str = "deaths = deaths + CASE WHEN state = 'running' THEN 1 ELSE 0 END";

/// A queued crawl with no pages.
pub fn insert(tx: &Tx, new: &NewCrawl<impl Serialize>) -> Result<CrawlId> {
    tx.one(
        "INSERT INTO crawls (url, home, settings, partition, state, by_command, created_at, progress)
         VALUES (?1, ?2, ?3, ?4, 'queued', 0, ?5, '{}') RETURNING id",
        params![new.url, new.start_url, AsJson(&new.settings), new.site.partition(), new.at],
    )
}

/// Puts a crawl that has stopped in the queue again.
pub fn queue(tx: &Tx, id: CrawlId, progress: &CrawlProgress) -> Result<()> {
    let sql = format!(
        "UPDATE crawls SET state = 'queued', by_command = 0, cancel_requested = 0, progress = ?2,
             finished_at = NULL, advice = '[]', error = NULL, audit = NULL, {COUNT_DEATH}
         WHERE id = ?1"
    );
    tx.execute(&sql, params![id, AsJson(progress)])
}

const CLAIMABLE: &str =
    "state IN ('queued', 'running', 'interrupted') AND process IS NULL AND by_command = 0";

/// The crawls that wait for a service, oldest first, each with its site's partition.
pub fn claimable(tx: &Tx) -> Result<Vec<(CrawlId, u16)>> {
    tx.all(&format!("SELECT id, partition FROM crawls WHERE {CLAIMABLE} ORDER BY id"), params![])
}

/// False if the crawl cannot be claimed, as when another process was first.
pub fn claim(tx: &Tx, id: CrawlId, runner: CrawlOwner) -> Result<bool> {
    let sql = format!(
        "UPDATE crawls SET state = 'running', process = ?2, by_command = ?3, live = NULL,
             finished_at = NULL, advice = '[]', {COUNT_DEATH}
         WHERE id = ?1 AND {CLAIMABLE}"
    );
    Ok(tx.execute_and_count(&sql, params![id, runner.process, runner.is_command])? > 0)
}

/// Whether the crawl was asked to cancel, or `None` if `process` does not hold its claim.
pub fn cancel_requested(tx: &Tx, id: CrawlId, process: ProcessId) -> Result<Option<bool>> {
    let sql = "SELECT cancel_requested FROM crawls WHERE id = ?1 AND process = ?2";
    tx.optional(sql, params![id, process])
}

/// If so, no other process can take the claim until this write ends.
pub fn holds_claim(tx: &Tx, id: CrawlId, process: ProcessId) -> Result<bool> {
    let sql =
        format!("SELECT id FROM crawls WHERE id = ?1 AND process = ?2 {}", tx.locking("crawls"));
    Ok(tx.optional::<CrawlId>(&sql, params![id, process])?.is_some())
}

/// Ends a write of the crawl's rows, and fails it if `process` has lost the claim meanwhile. Until
/// the commit, no other process can take the claim.
pub fn save(
    tx: &Tx,
    id: CrawlId,
    process: ProcessId,
    progress: &CrawlProgress,
    live: &Live,
) -> Result<()> {
    let sql = "UPDATE crawls SET progress = ?3, live = ?4 WHERE id = ?1 AND process = ?2";
    let saved = tx.execute_and_count(sql, params![id, process, AsJson(progress), AsJson(live)])?;
    if saved > 0 { Ok(()) } else { Err(Error::Fenced) }
}

/// For a process that lets go of its crawls while it lives, so that they count no death.
pub(crate) fn interrupt_all(tx: &Tx, process: ProcessId) -> Result<()> {
    let sql = "UPDATE crawls SET state = 'interrupted', live = NULL WHERE process = ?1";
    tx.execute(sql, params![process])
}

pub fn forget_deaths(tx: &Tx, id: CrawlId) -> Result<()> {
    tx.execute("UPDATE crawls SET deaths = 0 WHERE id = ?1", params![id])
}

pub fn set_start_url(tx: &Tx, id: CrawlId, start_url: &Url) -> Result<()> {
    tx.execute("UPDATE crawls SET home = ?2 WHERE id = ?1", params![id, start_url])
}

/// Its runner sees this with its next write.
pub fn request_cancel(tx: &Tx, id: CrawlId) -> Result<()> {
    tx.execute("UPDATE crawls SET cancel_requested = 1 WHERE id = ?1", params![id])
}

/// Also frees the claim.
pub fn end(tx: &Tx, id: CrawlId, ending: &CrawlEnd) -> Result<()> {
    let finished_at = if ending.state == CrawlState::Interrupted { None } else { Some(ending.at) };
    let audit = ending.audit.as_ref().map(AsJson);
    tx.execute(
        "UPDATE crawls SET state = ?2, advice = ?3, error = ?4, finished_at = ?5, process = NULL,
             live = NULL, deaths = 0, audit = ?6
         WHERE id = ?1",
        params![id, ending.state, AsJson(&ending.advice), ending.error, finished_at, audit],
    )
}
