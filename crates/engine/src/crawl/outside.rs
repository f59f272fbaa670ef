//! Checks outside URLs beside the crawl. Each site has a task, so that none holds up another.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use mannerly_policy::Site;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use super::fetcher::CrawlFetcher;
use super::page::crawl_page;
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::site_queue::{PageStage, SiteEvent, SiteQueue};

/// With so many tasks, those that have nothing to do end, and their robots.txt is forgotten.
const MOST_TASKS: usize = 4000;

type Checked = (PendingPage, Box<PageResult>);

/// The frontier bounds how many URLs are here, and so what the channels hold.
pub(super) struct OutsideSites {
    fetcher: Arc<CrawlFetcher>,
    inboxes: HashMap<Site, Inbox>,
    tasks: JoinSet<()>,
    reporter: Reporter,
    results: UnboundedReceiver<Checked>,
}

struct Inbox {
    sender: UnboundedSender<PendingPage>,
    unanswered: usize,
}

#[derive(Clone)]
struct Reporter {
    results: UnboundedSender<Checked>,
    requests: Arc<AtomicU64>,
}

impl OutsideSites {
    pub fn new(fetcher: CrawlFetcher) -> Self {
        let (sender, results) = unbounded_channel();
        Self {
            fetcher: Arc::new(fetcher),
            inboxes: HashMap::new(),
            tasks: JoinSet::new(),
            reporter: Reporter { results: sender, requests: Arc::default() },
            results,
        }
    }

    pub fn push(&mut self, target: PendingPage) {
        if self.inboxes.len() >= MOST_TASKS {
            self.inboxes.retain(|_, inbox| inbox.unanswered > 0);
        }
        let inbox = self.inboxes.entry(target.site.clone()).or_insert_with_key(|site| {
            let (sender, targets) = unbounded_channel();
            let queue = SiteQueue::new(self.fetcher.clone(), site);
            self.tasks.spawn(check_site(queue, targets, self.reporter.clone()));
            Inbox { sender, unanswered: 0 }
        });
        inbox.unanswered += 1;
        // Only a panic ends the task early, and `next_result` passes that on.
        let _ = inbox.sender.send(target);
    }

    /// Cancelling this loses nothing.
    pub async fn next_result(&mut self) -> Checked {
        loop {
            tokio::select! {
                biased;
                Some(checked) = self.results.recv() => {
                    if let Some(inbox) = self.inboxes.get_mut(&checked.0.site) {
                        inbox.unanswered -= 1;
                    }
                    return checked;
                }
                Some(task) = self.tasks.join_next() => {
                    if let Err(error) = task {
                        std::panic::resume_unwind(error.into_panic());
                    }
                }
            }
        }
    }

    /// The requests since the last call.
    pub fn take_request_count(&self) -> u64 {
        self.reporter.requests.swap(0, Ordering::Relaxed)
    }

    /// Ends all requests. Their URLs stay pending.
    pub fn close(&mut self) {
        self.inboxes.clear();
    }
}

async fn check_site(
    mut queue: SiteQueue,
    mut targets: UnboundedReceiver<PendingPage>,
    reporter: Reporter,
) {
    loop {
        let stage = tokio::select! {
            biased;
            target = targets.recv() => match target {
                Some(target) => PageStage::Pending(target),
                None => return,
            },
            event = queue.next_event(false) => match event {
                SiteEvent::Page(stage) => *stage,
                _ => continue,
            },
        };
        if let Some(checked) = crawl_page(stage, &mut queue) {
            let (requests, _) = queue.take_counts();
            reporter.requests.fetch_add(requests, Ordering::Relaxed);
            // The crawl may be over.
            let _ = reporter.results.send(checked);
        }
    }
}
