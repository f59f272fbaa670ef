//! Whole crawls of sites in memory, on a simulated clock.

mod comparing;
mod crashes;
mod errors;
mod findings;
mod inventory;
mod large;
mod limits;
mod luck;
mod outside;
mod rate_limits;
mod redirects;
mod removal;
mod restraints;
mod resuming;
mod robots;
mod schedules;
mod sign_in;
mod silent_limits;
mod traps;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Error, Reply, Request, Simulated};
use mannerly_policy::{MINUTE, SECOND};
use mannerly_store::processes;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Position;

use super::PageStatus::{self, *};
use super::{
    ChangeKind, Counts, Crawl, CrawlId, CrawlState, Crawler, FindingCode, FindingFilter, Page,
    Unchecked,
};
use crate::testing::{TestEngine, engine_with};

const FIRST: CrawlId = CrawlId(1);
const HOME: &str = "https://example.org";

/// A site, and an engine to crawl it. URLs on [`HOME`] are written as paths.
struct Audit {
    engine: TestEngine,
    log: Arc<Mutex<Vec<(String, Duration)>>>,
}

impl Audit {
    /// `site` answers for a URL; `None` is a 404.
    async fn of(mut site: impl FnMut(&str) -> Option<Reply> + Send + 'static) -> Self {
        Self::with("", move |url, _| site(url)).await
    }

    async fn with(
        config: &str,
        mut site: impl FnMut(&str, &Request) -> Option<Reply> + Send + 'static,
    ) -> Self {
        let (log, start) = (Arc::<Mutex<Vec<_>>>::default(), Instant::now());
        let requests = log.clone();
        let network = Simulated::new(move |request| {
            let url = short(&request.url[..Position::AfterQuery]);
            requests.lock().push((url.clone(), start.elapsed()));
            site(&url, request).unwrap_or_else(|| Reply::status(404))
        });
        Self { engine: engine_with(config, network).await, log }
    }

    async fn start(&self, mut options: Value) -> Crawler {
        options["url"] = HOME.into();
        self.engine
            .crawls
            .start(serde_json::from_value(options).unwrap(), Default::default())
            .await
            .unwrap()
    }

    async fn crawl(&self) -> Crawl {
        self.crawl_with(json!({})).await
    }

    async fn crawl_with(&self, options: Value) -> Crawl {
        self.finish(self.start(options).await).await
    }

    async fn resume(&self, crawl: &Crawl) -> Crawl {
        self.finish(self.engine.crawls.resume_here(crawl.id).await.unwrap()).await
    }

    /// Also checks that the counts on the crawl are those of its pages.
    async fn finish(&self, crawler: Crawler) -> Crawl {
        let crawl = crawler.run(CancellationToken::new()).await.unwrap();
        let mut counts = Counts::default();
        self.pages(&crawl).await.values().for_each(|page| counts[page.status] += 1);
        if crawl.advice.iter().any(|note| note.code == "unlisted") {
            assert!(crawl.pages.skipped > counts.skipped);
            counts.skipped = crawl.pages.skipped;
        }
        assert_eq!(crawl.pages, counts);
        crawl
    }

    /// Drops the crawler as a kill would, after the first write whose counts pass `is_time`.
    async fn kill(&mut self, crawler: Crawler, is_time: impl Fn(&Counts) -> bool) {
        let mut snapshots = crawler.watch();
        tokio::select! {
            biased;
            _ = snapshots.wait_for(|snapshot| is_time(&snapshot.pages)) => {}
            _ = crawler.run(CancellationToken::new()) => panic!("the crawl came to its end"),
        }
        self.die().await;
    }

    /// Starts another process, after this one has ended without a word.
    async fn die(&mut self) {
        let process = self.engine.crawls.process.id().await.unwrap();
        self.engine.store().write(move |tx| processes::remove(tx, process)).await.unwrap();
        self.engine.restart().await;
    }

    async fn pages(&self, crawl: &Crawl) -> BTreeMap<String, Page> {
        let pages = self.engine.crawls.pages(crawl.id, &[], 0, usize::MAX).await.unwrap().items;
        pages.into_iter().map(|page| (short(&page.url), page)).collect()
    }

    async fn assert_inventory(&self, crawl: &Crawl, expected: &[(&str, PageStatus)]) {
        let pages = self.pages(crawl).await;
        let found: BTreeMap<_, _> = pages.iter().map(|(url, page)| (&**url, page.status)).collect();
        assert_eq!(found, expected.iter().copied().collect());
    }

    async fn diff(&self, older: &Crawl, newer: &Crawl) -> BTreeMap<String, ChangeKind> {
        let changes = self.engine.crawls.diff(older.id, newer.id, 0, usize::MAX).await.unwrap();
        changes.items.into_iter().map(|page| (short(&page.url), page.change)).collect()
    }

    /// Each as its code, its page and its URL, without those about a page's title and language.
    async fn findings(&self, crawl: &Crawl) -> Vec<String> {
        let all = FindingFilter::default();
        let found = self.engine.crawls.findings(crawl.id, &all, 0, usize::MAX).await.unwrap().items;
        assert_eq!(found.len() as u64, crawl.findings.total());
        let lines = found
            .iter()
            .map(|found| format!("{} {} {}", found.code, short(&found.page), short(&found.url)));
        let is_of_markup = |line: &String| line.starts_with("missing_");
        let mut lines: Vec<_> = lines.filter(|line| !is_of_markup(line)).collect();
        lines.sort();
        lines
    }

    fn requested(&self) -> Vec<String> {
        self.log.lock().iter().map(|(url, _)| url.clone()).collect()
    }

    fn times(&self, url: &str) -> Vec<Duration> {
        self.log.lock().iter().filter(|(asked, _)| asked == url).map(|&(_, at)| at).collect()
    }

    fn hits(&self, url: &str) -> usize {
        self.times(url).len()
    }
}

fn short(url: &str) -> String {
    url.strip_prefix(HOME).unwrap_or(url).to_owned()
}

fn html(body: impl Into<String>) -> Reply {
    Reply::ok("text/html", body.into())
}

fn links(targets: impl IntoIterator<Item = impl std::fmt::Display>) -> Reply {
    html(targets.into_iter().map(|target| format!("<a href='{target}'>")).collect::<String>())
}

/// Links to `/p0`, `/p1` and so on.
fn index(pages: usize) -> Reply {
    links((0..pages).map(|page| format!("/p{page}")))
}

fn number(url: &str) -> Option<usize> {
    url.strip_prefix("/p")?.parse().ok()
}

fn text(body: &str) -> Reply {
    Reply::ok("text/plain", body.to_owned())
}

fn redirect(to: &str) -> Reply {
    Reply::status(302).header("location", to)
}

fn hang_up() -> Reply {
    Reply::failure(Error::Connection { host: "example.org".into(), cause: "reset".into() })
}

fn challenge() -> Reply {
    Reply::status(403).header("cf-mitigated", "challenge")
}

fn advice(crawl: &Crawl) -> String {
    crawl.advice.iter().map(|note| format!("{note}\n")).collect()
}
