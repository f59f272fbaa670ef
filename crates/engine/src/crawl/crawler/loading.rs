//! Setting up a crawler from what the database holds of its crawl.

use std::collections::BTreeMap;
use std::sync::Arc;

use mannerly_fetch::{Clock, Credentials, Door};
use mannerly_formats::warc::Redaction;
use mannerly_policy::Note;
use mannerly_policy::crawl::PageStatus;
use mannerly_store::Store;
use mannerly_store::crawls::{self, CrawlId, CrawlOwner, StoredCrawl, pages, results};
use tokio::sync::watch;

use super::Crawler;
use crate::crawl::archive::Archive;
use crate::crawl::collector::ResultCollector;
use crate::crawl::fetcher::CrawlFetcher;
use crate::crawl::folder::{FolderIndex, FolderReader};
use crate::crawl::frontier::Frontier;
use crate::crawl::link_resolver::LinkResolver;
use crate::crawl::live::RateMeter;
use crate::crawl::options::CrawlSettings;
use crate::crawl::outside::OutsideSites;
use crate::crawl::parse_guard;
use crate::crawl::references::ReferenceSorter;
use crate::crawl::settled::{MOST_SETTLED, SettledTargets};
use crate::crawl::site_queues::SiteQueues;
use crate::marker::{CRASHED, Markers};
use crate::process::Process;
use crate::{Error, Result};

/// A service stops taking up a crawl whose process has died so often with nothing to show.
const MOST_DEATHS: u32 = 10;

impl Crawler {
    /// Loads a crawl that `runner` has claimed.
    pub(in crate::crawl) async fn load(
        id: CrawlId,
        runner: CrawlOwner,
        store: Store,
        door: Door,
        process: Process,
        clock: Clock,
    ) -> Result<Self> {
        let read = store.read(move |tx| {
            let stored: StoredCrawl<CrawlSettings> = crawls::stored(tx, id)?;
            let working_page = pages::list(tx, id, &[PageStatus::Ok], 0, 1)?.items.pop();
            Ok((stored, working_page, results::first_working_pages(tx, id, MOST_SETTLED)?))
        });
        let (stored, working_page, settled) = read.await?;
        if stored.deaths >= MOST_DEATHS && !runner.is_command {
            return Err(died_too_often(id));
        }
        let frontier = Frontier::new(id, runner.process, &stored, door.clone());
        let markers =
            Markers { store: store.clone(), process, clock, explain: parse_guard::explain_crash };
        let folder = match stored.settings.folder.clone() {
            Some(folder) => Some(Arc::new(FolderIndex::of(folder).await?)),
            None => None,
        };
        let fetcher = Arc::new(own_fetcher(&stored, runner, door, folder.clone(), markers)?);
        let mut queues = SiteQueues { fetcher: fetcher.clone(), by_site: BTreeMap::new() };
        // All that is left of a resumed crawl may be broken, so the governor needs a control.
        if let Some(url) = working_page.and_then(|page| page.url.parse().ok())
            && let Some(site) = fetcher.door.governors().site_of(&url)
        {
            queues.of(&site).run.add_control(&fetcher.request(url));
        }

        let StoredCrawl { settings, start_url, progress, .. } = stored;
        let sorter = ReferenceSorter::new(
            LinkResolver::new(&settings, &start_url, folder)?,
            SettledTargets::new(settled, progress.error_page),
            progress.upgrades_requests,
        );
        Ok(Self {
            id,
            process: runner.process,
            store,
            clock,
            queues,
            outside: OutsideSites::new(fetcher.for_outside(settings.outside_limits())),
            results: ResultCollector::new(sorter, start_url, progress.other_hosts),
            frontier: Some(Box::new(frontier)),
            write: None,
            write_due: clock.now(),
            has_unwritten_changes: false,
            waiting_since: None,
            former_pages: Vec::new(),
            started: clock.now() - progress.elapsed,
            meter: RateMeter::default(),
            snapshot: watch::Sender::default(),
            stopping: None,
        })
    }
}

fn own_fetcher(
    StoredCrawl { settings, progress, .. }: &StoredCrawl<CrawlSettings>,
    runner: CrawlOwner,
    mut door: Door,
    folder: Option<Arc<FolderIndex>>,
    markers: Markers,
) -> Result<CrawlFetcher> {
    let options = &settings.options;
    let typed_url = options.typed_url()?;
    let headers = options.headers()?;
    if settings.typed && runner.is_command {
        door = door.trusting(&typed_url);
    }
    let mut archive = None;
    if let Some(file) = &settings.archive {
        let redaction = Redaction::new(&typed_url, &headers);
        archive = Some(Arc::new(Archive::open(file, progress.warc_length, redaction)?));
    }
    Ok(CrawlFetcher {
        folder: folder.map(|index| Arc::new(FolderReader::new(index, door.limits().clone()))),
        door,
        clock: markers.clock,
        limits: settings.limits(),
        is_for_outside: false,
        credentials: Some(Credentials::new(&typed_url, headers)),
        ignore_robots: options.ignore_robots,
        archive,
        markers,
    })
}

fn died_too_often(id: CrawlId) -> Error {
    let why = format!(
        "its process died {MOST_DEATHS} times in a row before it stored a page; look for the cause \
         in the log, such as a lack of memory, and then `mannerly crawls resume {id}`"
    );
    Error::Failed(Note::new(CRASHED, why))
}
