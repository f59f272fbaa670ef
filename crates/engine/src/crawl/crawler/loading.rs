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
use url::Url;

use super::Crawler;
use crate::crawl::archive::Archive;
use crate::crawl::collector::ResultCollector;
use crate::crawl::fetcher::CrawlFetcher;
use crate::crawl::folder::{FolderIndex, FolderReader};
use crate::crawl::frontier::Frontier;
use crate::crawl::link_resolver::LinkResolver;
use crate::crawl::live::RateMeter;
use crate::crawl::outside::OutsideSites;
use crate::crawl::parse_guard;
use crate::crawl::references::ReferenceSorter;
use crate::crawl::render::Rendering;
use crate::crawl::session::{Secrets, Session};
use crate::crawl::settings::CrawlSettings;
use crate::crawl::settled::{MOST_SETTLED, SettledTargets};
use crate::crawl::site_queues::SiteQueues;
use crate::marker::{CRASHED, Markers};
use crate::process::Process;
use crate::{Error, Result};

/// A service stops taking up a crawl whose process has died so often with nothing to show.
const MOST_DEATHS: u32 = 10;
/// Among so many pages that worked, a resumed crawl finds one that can test its session.
const WORKING_PAGES: usize = 16;

impl Crawler {
    /// Loads a crawl that `runner` has claimed. A command has read its `secrets` beforehand.
    pub(in crate::crawl) async fn load(
        id: CrawlId,
        runner: CrawlOwner,
        mut secrets: Option<Secrets>,
        store: Store,
        door: Door,
        process: Process,
        clock: Clock,
    ) -> Result<Self> {
        let read = store.read(move |tx| {
            let stored: StoredCrawl<CrawlSettings> = crawls::stored(tx, id)?;
            let working = pages::list(tx, id, &[PageStatus::Ok], 0, WORKING_PAGES)?.items;
            Ok((stored, working, results::first_working_pages(tx, id, MOST_SETTLED)?))
        });
        let (stored, working, settled) = read.await?;
        let working: Vec<Url> = working.iter().filter_map(|page| page.url.parse().ok()).collect();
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
        if !runner.is_command {
            secrets = stored.settings.sign_in()?.read_for_service(clock.now())?;
        }
        let mut fetcher =
            own_fetcher(&stored, runner, door, folder.clone(), markers, secrets.as_ref())?;
        fetcher.session = secrets.map(|secrets| {
            Session::new(
                secrets,
                fetcher.credentials.clone(),
                fetcher.limits.first_wait,
                clock,
                &working,
            )
        });
        let fetcher = Arc::new(fetcher);
        let mut rendering = None;
        if fetcher.renders {
            rendering = Some(Rendering::start(fetcher.clone()).await.map_err(Error::Failed)?);
        }
        let mut queues = SiteQueues { fetcher: fetcher.clone(), by_site: BTreeMap::new() };
        // All that is left of a resumed crawl may be broken, so the governor needs a control.
        if let Some(url) = working.into_iter().next()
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
            rendering,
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
    secrets: Option<&Secrets>,
) -> Result<CrawlFetcher> {
    let options = &settings.options;
    let typed_url = options.typed_url()?;
    let headers = options.headers()?;
    if settings.typed && runner.is_command {
        door = door.trusting(&typed_url);
    }
    let mut archive = None;
    if let Some(file) = &settings.archive {
        let mut redaction = Redaction::new(&typed_url, &headers);
        if let Some(secrets) = secrets {
            redaction.add_session(&typed_url, secrets.values());
        }
        archive = Some(Arc::new(Archive::open(file, progress.warc_length, redaction)?));
    }
    Ok(CrawlFetcher {
        folder: folder.map(|index| Arc::new(FolderReader::new(index, door.limits().clone()))),
        door,
        clock: markers.clock,
        limits: settings.limits(),
        is_for_outside: false,
        credentials: Some(Credentials::new(&typed_url, headers)),
        session: None,
        ignore_robots: options.ignore_robots,
        renders: options.render,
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
