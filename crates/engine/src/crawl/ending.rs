//! How a crawl ends: its state, and its advice.

use mannerly_policy::crawl::sign_out::SIGN_IN_FAILED;
use mannerly_policy::crawl::{self, CrawlAccount, CrawlState, PageStatus, Skip, Skipped, UrlKey};
use mannerly_policy::governor::Observations;
use mannerly_policy::{Note, Site, Time};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{self, Crawl, CrawlEnd, CrawlId, Live, StoredCrawl, sitemaps};
use mannerly_store::events::{self, EventKind, StoredEvent};
use mannerly_store::processes::ProcessId;
use mannerly_store::{self as store, Tx};
use url::Url;

use super::removal;
use super::review::Review;
use super::robots::origin_of;
use super::settings::CrawlSettings;

/// How many skipped URLs are searched for a pattern, for each reason.
const SAMPLE: usize = 1000;
const MOST_SITEMAP_NOTES: usize = 5;

/// Why the crawler stopped.
pub(super) enum StopReason {
    /// Nothing is left that it may request, or wait for.
    Exhausted,
    Interrupted,
    Cancelled,
    Failed(Note),
}

/// What only the running crawl knew.
pub(super) struct CrawlerReport {
    pub reason: StopReason,
    pub session_failure: Option<Note>,
    pub session_doubt: Option<Note>,
    pub review: Option<Review>,
    pub left_unreached: bool,
    pub connections: u32,
    pub opted_out: Option<Note>,
    /// What each of its sites has shown.
    pub sites: Vec<Observations>,
    pub asked_until: Option<Time>,
    /// The skipped URLs that have no row.
    pub unlisted: Vec<(Skip, u64)>,
}

/// Works out how the crawl ends. That may read many rows, so it is no part of the write.
pub(super) fn conclude(
    tx: &Tx,
    id: CrawlId,
    report: CrawlerReport,
    at: Time,
) -> store::Result<CrawlEnd> {
    let StoredCrawl::<CrawlSettings> { settings, url, start_url: final_url, progress, .. } =
        crawls::stored(tx, id)?;
    let start = match pages::get(tx, id, UrlKey::of(&final_url))? {
        None => pages::get(tx, id, UrlKey::of(&url))?,
        found => found,
    };
    let (state, error) = match report.reason {
        StopReason::Interrupted => (CrawlState::Interrupted, None),
        StopReason::Cancelled => (CrawlState::Cancelled, None),
        StopReason::Failed(why) => (CrawlState::Failed, Some(why)),
        StopReason::Exhausted if report.session_failure.is_some() => {
            (CrawlState::Failed, report.session_failure)
        }
        StopReason::Exhausted => match start.and_then(start_page_failure).or(report.opted_out) {
            Some(why) => (CrawlState::Failed, Some(why)),
            None if report.left_unreached => (CrawlState::GaveUp, None),
            None => (CrawlState::Finished, None),
        },
    };

    let targets_left = report.review.as_ref().map_or(0, |review| review.targets_left);
    let (mut audit, blindness) =
        report.review.map(|review| (review.summary, review.blindness)).unzip();
    let session_doubt = report.session_doubt.or(progress.session_doubt);
    if let Some(audit) = audit.as_mut().filter(|_| session_doubt.is_some()) {
        audit.is_blind = true;
        audit.is_whole = false;
    }
    let mut advice = Vec::from_iter(blindness.flatten());
    advice.extend(crawl::advice(&CrawlAccount {
        id: id.0,
        bounds: settings.bounds,
        pages: progress.pages,
        refusals: progress.refusals,
        connections: report.connections,
        sites: report.sites,
        asked_until: report.asked_until,
        skipped: with_unlisted(pages::skipped(tx, id, SAMPLE)?, report.unlisted),
        unlisted: progress.unlisted,
        targets_left,
        has_spare_targets: progress.has_spare_targets,
    }));
    let sign_in_failed = error.as_ref().is_some_and(|error| error.code == SIGN_IN_FAILED);
    let failed_at_start = error.is_some() && progress.pages.ok == 0;
    // A resumption would send the same fields, or ask for the same start URL.
    if sign_in_failed || failed_at_start {
        advice.retain(|note| note.code != "resume");
    }
    if !sign_in_failed {
        advice.extend(session_doubt);
    }
    advice.extend(progress.other_hosts.advice(settings.folder.is_some()));
    advice.extend(credentials_left_behind(&settings, &url, &final_url));
    for (url, why) in sitemaps::errors(tx, id, MOST_SITEMAP_NOTES)? {
        let message = format!("The sitemap {url} was not read, so pages may be missing: {why}.");
        advice.push(Note::new("sitemap_unread", message));
    }
    Ok(CrawlEnd { state, advice, error, audit, at })
}

/// Keeps it for a resumption, unless a pending page may still dispel it.
pub(super) fn keep_doubt(
    tx: &Tx,
    id: CrawlId,
    process: ProcessId,
    doubt: Note,
) -> store::Result<()> {
    let StoredCrawl::<CrawlSettings> { mut progress, .. } = crawls::stored(tx, id)?;
    progress.session_doubt = Some(doubt).filter(|_| progress.pages.pending == 0);
    crawls::save(tx, id, process, &progress, &Live::default())
}

/// `None` if another process has the crawl by now.
pub(super) fn end(
    tx: &Tx,
    id: CrawlId,
    process: ProcessId,
    mut ending: CrawlEnd,
) -> store::Result<Option<Crawl>> {
    let Some(cancel_requested) = crawls::cancel_requested(tx, id, process)? else {
        return Ok(None);
    };
    // Left as interrupted, it would be taken up again.
    if cancel_requested && ending.state == CrawlState::Interrupted {
        ending.state = CrawlState::Cancelled;
    }
    record(tx, id, &ending)
}

/// Stores the ending, and tells the outbox unless the crawl is only interrupted.
pub(super) fn record(tx: &Tx, id: CrawlId, ending: &CrawlEnd) -> store::Result<Option<Crawl>> {
    crawls::end(tx, id, ending)?;
    let crawl = crawls::get(tx, id)?;
    if ending.state != CrawlState::Interrupted {
        removal::keep_last_of_schedule(tx, id)?;
        let kind = EventKind::CrawlFinished;
        let data = serde_json::to_value(&crawl).ok();
        events::append(tx, &StoredEvent { data, ..StoredEvent::new(kind, id.0, ending.at) })?;
    }
    Ok(crawl)
}

fn with_unlisted(mut groups: Vec<Skipped>, unlisted: Vec<(Skip, u64)>) -> Vec<Skipped> {
    for (reason, pages) in unlisted {
        match groups.iter_mut().find(|group| group.reason == reason) {
            Some(group) => group.pages += pages,
            None => groups.push(Skipped { reason, pages, sample: Vec::new(), sources: Vec::new() }),
        }
    }
    groups
}

/// A rate limit or a bot check is no failure: the page may well exist.
fn start_page_failure(start: Page) -> Option<Note> {
    let cause = match start.status {
        PageStatus::NotFound => {
            let status = start.http_status.unwrap_or(404);
            Note::new("not_found", format!("the server answered {status}; check the URL"))
        }
        PageStatus::Failed | PageStatus::Disallowed => start.error?,
        _ => return None,
    };
    let remedy = match start.http_status {
        Some(401) => {
            "; sign in with --login or --cookies, or put a login in the URL or in --header"
        }
        Some(403) => "; if a firewall keeps crawlers out, ask its owner to exempt our addresses",
        _ => "",
    };
    Some(Note { message: format!("the start URL gave no page: {cause}{remedy}"), ..cause })
}

fn credentials_left_behind(settings: &CrawlSettings, url: &Url, final_url: &Url) -> Option<Note> {
    let given_for = origin_of(url);
    let reached = origin_of(final_url);
    if settings.has_credentials() && !settings.options.has_credentials() {
        let message = format!(
            "The session's cookies go to the site of {given_for} only, which redirects to \
             {reached}. To sign in there, start the crawl there."
        );
        let has_left = Site::of(url) != Site::of(final_url);
        return has_left.then(|| Note::new("credentials_not_sent", message));
    }
    if !settings.options.has_credentials() || given_for == reached {
        return None;
    }
    let message = format!(
        "Credentials and --header go to {given_for} only, which redirects to {reached}. To \
         send them there, start the crawl there."
    );
    Some(Note::new("credentials_not_sent", message))
}
