//! The part of a crawler that has the browser.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use mannerly_fetch::{BrowserRequest, BrowserResponse, Renderer};
use mannerly_policy::audit::Check;
use mannerly_policy::crawl::{TargetKind, UrlKey};
use mannerly_policy::{Note, Time};
use mannerly_store::crawls::frontier::PageOutcome;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use url::{Position, Url};

use super::drawing::Drawing;
use super::loads::{Destination, Loads, TabRequest};
use super::page_loader::{PageLoader, SiteState};
use crate::crawl::fetcher::CrawlFetcher;
use crate::crawl::link_resolver::LinkResolver;
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::{PendingPage, requested_url};
use crate::crawl::site_queues::SiteQueues;

/// A site has one or two documents with routes, and their routes come soon after them.
const DOCUMENTS_WITH_ROUTES: NonZeroUsize = NonZeroUsize::new(8).expect("it is not zero");

pub(in crate::crawl) struct Rendering {
    renderer: Arc<Renderer>,
    fetcher: Arc<CrawlFetcher>,
    drawings: JoinSet<Result<Drawing, Note>>,
    loads: Loads,
    /// The frontier bounds the pages that are drawn, and each page's requests have a limit.
    requests: (mpsc::UnboundedSender<TabRequest>, mpsc::UnboundedReceiver<TabRequest>),
    site: watch::Sender<SiteState>,
    /// By their URLs without a route, so that no route needs a request.
    documents: LruCache<UrlKey, (BrowserResponse, PageOutcome)>,
}

pub(in crate::crawl) enum RenderEvent {
    /// A tab waits for this target.
    Load(PendingPage),
    Drawn(PendingPage, Box<PageResult>),
    NoBrowser(Note),
}

impl Rendering {
    pub async fn start(fetcher: Arc<CrawlFetcher>) -> Result<Self, Note> {
        let renderer = fetcher.door.renderer().await;
        Ok(Self {
            renderer: Arc::new(renderer.map_err(|error| error.note())?),
            fetcher,
            drawings: JoinSet::new(),
            loads: Loads::new(),
            requests: mpsc::unbounded_channel(),
            site: watch::Sender::default(),
            documents: LruCache::new(DOCUMENTS_WITH_ROUTES),
        })
    }

    /// The pages that are being drawn stay pending.
    pub async fn stop(&mut self) {
        self.drawings.shutdown().await;
        self.renderer.stop().await;
    }

    /// Tells the tabs how the queues stand in which their requests wait.
    pub fn observe(&self, queues: &SiteQueues) {
        self.site.send_replace(if queues.all().any(|queue| queue.gave_up) {
            SiteState::GivenUp
        } else if queues.all().any(|queue| !queue.run.is_empty()) {
            SiteState::Holding
        } else {
            SiteState::Open
        });
    }

    /// The result of a page or target that needs no request, since a tab has had its response.
    pub fn known_result(&mut self, page: &PendingPage) -> Option<Box<PageResult>> {
        if page.redirects.is_some() || page.load.is_some() {
            return None;
        }
        if page.kind != TargetKind::Page {
            return self.loads.take_result(page.key);
        }
        page.url.fragment()?;
        let (document, row) = self.documents.get(&document_key(&page.url))?;
        let mut result = PageResult::new(PageOutcome { attempts: 0, ..row.clone() });
        result.response = Some(Box::new(document.clone()));
        Some(result)
    }

    /// Keeps what is for the browser, and returns any other result.
    pub fn take_in(
        &mut self,
        page: PendingPage,
        mut result: Box<PageResult>,
    ) -> Option<(PendingPage, Box<PageResult>)> {
        if let Some(load) = &page.load {
            self.loads.finish(&page, load, result);
            return None;
        }
        let Some(document) = result.response.take() else { return Some((page, result)) };
        let drawing = Drawing {
            address: self.address_of(&page),
            page,
            document: *document,
            result,
            is_unsettled: false,
        };
        let loader = PageLoader::new(self.requests.0.clone(), self.site.subscribe());
        let renderer = self.renderer.clone();
        self.drawings.spawn(async move { drawing.draw(&renderer, loader).await });
        None
    }

    /// Cancelling this loses nothing.
    pub async fn next_event(&mut self, resolver: &LinkResolver) -> RenderEvent {
        let clock = self.fetcher.clock;
        loop {
            let deadline = self.loads.next_deadline();
            tokio::select! {
                biased;
                Some(task) = self.drawings.join_next() => return match task {
                    Ok(Ok(drawing)) => self.on_drawn(drawing),
                    Ok(Err(why)) => RenderEvent::NoBrowser(why),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
                Some(asked) = self.requests.1.recv() => {
                    if let Some(to) = self.destination(&asked.request, resolver)
                        && let Some(target) = self.loads.begin(asked, to, clock.now())
                    {
                        return RenderEvent::Load(target);
                    }
                }
                () = clock.sleep_until(deadline.unwrap_or(Time::MAX)), if deadline.is_some() => {
                    self.loads.pass_deadline();
                }
            }
        }
    }

    fn on_drawn(&mut self, drawing: Drawing) -> RenderEvent {
        let Drawing { page, document, result, is_unsettled, .. } = drawing;
        if is_unsettled {
            self.loads.abandon_unwanted();
        }
        if result.written.as_ref().is_some_and(|written| written.references.has_routes()) {
            self.documents.put(document_key(&page.url), (document, result.row.clone()));
        }
        RenderEvent::Drawn(page, result)
    }

    /// `None` if the request is not to be made.
    fn destination(
        &self,
        request: &BrowserRequest,
        resolver: &LinkResolver,
    ) -> Option<Destination> {
        let url = resolver.locate(request.url.clone());
        let site = self.fetcher.door.governors().site_of(&url)?;
        let is_in_scope = resolver.scope.kind_of(&url)? != TargetKind::Outside;
        // Pages often have their data from another host of their site, which a folder does not hold.
        let is_server = self.fetcher.folder.is_none();
        let is_own = is_in_scope || (is_server && resolver.scope.shares_site_with(&url));
        let is_allowed = match request.body {
            Some(_) => is_own && is_server,
            None => is_own || resolver.checks(Check::Outside),
        };
        let kind = if is_own { TargetKind::Own } else { TargetKind::Outside };
        is_allowed.then_some(Destination { url, site, kind })
    }

    /// A router knows a folder's `index.html` by its directory.
    fn address_of(&self, page: &PendingPage) -> Url {
        let mut url = requested_url(page).clone();
        if self.fetcher.folder.is_some()
            && let Some(directory) = page.url.path().strip_suffix("/index.html")
        {
            url.set_path(&format!("{directory}/"));
        }
        url
    }
}

fn document_key(url: &Url) -> UrlKey {
    UrlKey::of_stored(&url[..Position::AfterQuery])
}
