//! Answers the requests of one page, and keeps its time.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use http::Method;
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::time::{MissedTickBehavior, interval};
use url::Url;

use super::error::RenderError;
use crate::browser::devtools::{DevTools, Event};
use crate::browser::interception::{BrowserRequest, BrowserResponse, PausedRequest, ResourceType};

/// A page is read as it is after this long.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(15);
/// And it is given up, if it has not let itself be read by then.
const HUNG_AFTER: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(100);

/// Stands in for the network.
pub trait Loader: Sync {
    /// Without a response, the request fails. `is_redirected` says that a redirect led to it.
    fn load(
        &self,
        request: BrowserRequest,
        is_redirected: bool,
    ) -> impl Future<Output = Option<BrowserResponse>> + Send;

    /// Whether requests wait for their site's governor. That time is not the page's.
    fn is_held(&self) -> bool;
}

#[derive(Default)]
pub(super) struct Activity {
    /// How many requests have begun or ended.
    pub events: u64,
    /// For a request that the page needs.
    pub is_waiting: bool,
    pub time_spent: Duration,
    pub moves_to: Option<Url>,
}

pub(super) struct Traffic<'a, L> {
    browser: &'a DevTools,
    page: &'a DevTools,
    main_frame: &'a str,
    /// Until the browser has asked for it.
    document: Option<&'a BrowserResponse>,
    /// Until then, the tab still has its last page.
    is_shown: bool,
    loader: &'a L,
    /// As the page sees them: it begins a request before we get it, and ends it after we have.
    open_requests: HashSet<String>,
    activity: watch::Sender<Activity>,
}

impl<'a, L: Loader> Traffic<'a, L> {
    pub fn new(
        browser: &'a DevTools,
        page: &'a DevTools,
        main_frame: &'a str,
        document: &'a BrowserResponse,
        loader: &'a L,
    ) -> (Self, watch::Receiver<Activity>) {
        let (activity, watched) = watch::channel(Activity::default());
        let (document, open_requests) = (Some(document), HashSet::new());
        (
            Self {
                browser,
                page,
                main_frame,
                document,
                is_shown: false,
                loader,
                open_requests,
                activity,
            },
            watched,
        )
    }

    /// It returns only when the page has failed.
    pub async fn serve(mut self, events: &mut mpsc::Receiver<Event>) -> RenderError {
        let (browser, loader) = (self.browser, self.loader);
        let load = |PausedRequest { id, request, is_redirected, .. }| async move {
            browser.answer(&id, loader.load(request, is_redirected).await.as_ref());
        };
        let mut loads = FuturesUnordered::new();
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while self.activity.borrow().time_spent < HUNG_AFTER {
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    if loads.is_empty() || !loader.is_held() {
                        self.activity.send_modify(|activity| activity.time_spent += TICK);
                    }
                    continue;
                }
                Some(()) = loads.next() => {}
                event = events.recv() => match event {
                    None | Some(Event::TabEnded {}) => return RenderError::Crashed,
                    Some(event) => loads.extend(self.on_event(event).map(load)),
                },
            }
            self.activity.send_modify(|activity| {
                activity.events += 1;
                activity.is_waiting = !loads.is_empty() || !self.open_requests.is_empty();
            });
        }
        if self.is_shown { RenderError::Hung(HUNG_AFTER) } else { RenderError::Crashed }
    }

    /// Returns the request, if it is one for the loader.
    fn on_event(&mut self, event: Event) -> Option<PausedRequest> {
        use ResourceType::{Data, Script, Stylesheet};
        match event {
            Event::RequestPaused(paused) => return self.on_request(*paused),
            // A worker's script has no loader, and only the worker hears of its end.
            Event::RequestBegun { request_id, loader_id, r#type: Script | Stylesheet | Data }
                if !loader_id.is_empty() =>
            {
                self.open_requests.insert(request_id);
            }
            // A fetch whose body no script reads never ends.
            Event::ResponseBegun { request_id, r#type: Data }
            | Event::RequestEnded { request_id } => {
                self.open_requests.remove(&request_id);
            }
            Event::Navigated { frame } if frame.id == self.main_frame => {
                self.is_shown = true;
                self.open_requests.clear();
            }
            Event::DialogOpened { r#type } => {
                let accept = r#type == "beforeunload";
                self.page.send("Page.handleJavaScriptDialog", json!({"accept": accept}));
            }
            _ => {}
        }
        None
    }

    fn on_request(&mut self, paused: PausedRequest) -> Option<PausedRequest> {
        let BrowserRequest { url, method, resource_type, .. } = &paused.request;
        match (resource_type, self.document) {
            (ResourceType::Document, Some(_)) => {
                self.browser.answer(&paused.id, self.document.take())
            }
            // It is of the tab's last page.
            (_, Some(_)) => self.browser.answer(&paused.id, None),
            // The page stays, and the crawl follows this as it would a link.
            (ResourceType::Document, None) => {
                if method == Method::GET {
                    self.activity.send_modify(|activity| activity.moves_to = Some(url.clone()));
                }
                self.browser.answer(&paused.id, None);
            }
            (_, None) => return Some(paused),
        }
        None
    }
}
