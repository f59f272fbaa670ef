//! One page's way to the network, which also notes what the page has asked for.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{
    ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS,
    ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_REQUEST_METHOD,
    CACHE_CONTROL, CONTENT_TYPE, ORIGIN,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use mannerly_fetch::{BrowserRequest, BrowserResponse, Loader, ResourceType};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use url::{Position, Url};

use super::loads::{Loaded, TabRequest};
use super::treatment::{Treatment, is_asset_of_page};

/// Of one page. A development server sends each module by itself.
const MOST_REQUESTS: usize = 2000;
/// Fetches of one path that come so close together, as for the items of a list, are one round.
const ROUND: Duration = Duration::from_millis(100);
/// A page that needs more for one path is polling.
const MOST_ROUNDS: u32 = 20;
/// It stands in for every image, so that a script which waits for one goes on.
const BLANK_IMAGE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>"#;

pub(super) struct PageLoader {
    requests: mpsc::UnboundedSender<TabRequest>,
    site: watch::Receiver<SiteState>,
    log: Mutex<RequestLog>,
}

/// How the audited site's queues stand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::crawl) enum SiteState {
    #[default]
    Open,
    /// Requests wait for the governor.
    Holding,
    /// It refuses everything.
    GivenUp,
}

#[derive(Default)]
pub(super) struct RequestLog {
    pub assets: Vec<Url>,
    /// A rate limit or a bot check kept something of the audited site from it.
    pub was_refused: bool,
    /// A sentence that states a limit which kept requests from being made.
    pub limit_met: Option<String>,
    count: usize,
    asked: HashSet<Url>,
    /// By path, each with when its last began.
    rounds: HashMap<String, (u32, Instant)>,
}

impl PageLoader {
    pub fn new(
        requests: mpsc::UnboundedSender<TabRequest>,
        site: watch::Receiver<SiteState>,
    ) -> Self {
        Self { requests, site, log: Mutex::default() }
    }

    pub fn take_log(&self) -> RequestLog {
        mem::take(&mut self.log.lock())
    }

    pub fn site_is_given_up(&self) -> bool {
        *self.site.borrow() == SiteState::GivenUp
    }

    async fn fetch(&self, request: BrowserRequest) -> Option<BrowserResponse> {
        let (reply, loaded) = oneshot::channel();
        self.requests.send(TabRequest { request: request.clone(), reply }).ok()?;
        let (mut response, is_mapped) = match loaded.await.ok()? {
            (Loaded::Response(response), is_mapped) => (response, is_mapped),
            (Loaded::Refused, _) => {
                self.log.lock().was_refused = true;
                return None;
            }
            (Loaded::Failed, _) => return None,
        };
        // On the site that this is a copy of, it would be of the page's own origin.
        if is_mapped {
            response.headers.extend(cors_permission(&request));
        }
        if request.method == Method::HEAD {
            response.body = Bytes::new();
        }
        Some(response)
    }
}

impl Loader for PageLoader {
    async fn load(&self, request: BrowserRequest, is_redirected: bool) -> Option<BrowserResponse> {
        match Treatment::of(&request) {
            Treatment::Drop => None,
            Treatment::Allow => Some(stand_in(&request, "text/plain", "")),
            _ if !self.log.lock().admit(&request, is_redirected) => None,
            Treatment::Load => self.fetch(request).await,
            Treatment::Check if request.resource_type == ResourceType::Image => {
                Some(stand_in(&request, "image/svg+xml", BLANK_IMAGE))
            }
            Treatment::Check => None,
        }
    }

    fn is_held(&self) -> bool {
        *self.site.borrow() == SiteState::Holding
    }
}

impl RequestLog {
    /// False past a limit.
    fn admit(&mut self, request: &BrowserRequest, is_redirected: bool) -> bool {
        // Its response is kept, so it costs the site nothing.
        if request.body.is_none() && self.asked.contains(&request.url) {
            return true;
        }
        let path = &request.url[..Position::AfterPath];
        if self.count == MOST_REQUESTS {
            self.limit_met = Some(format!("Only its first {MOST_REQUESTS} requests were made."));
            return false;
        }
        if request.resource_type == ResourceType::Data && self.count_round(path) > MOST_ROUNDS {
            let why = format!("It keeps fetching {path}, which was done only {MOST_ROUNDS} times.");
            self.limit_met = Some(why);
            return false;
        }
        self.count += 1;
        self.asked.insert(request.url.clone());
        if !is_redirected && is_asset_of_page(request) {
            self.assets.push(request.url.clone());
        }
        true
    }

    fn count_round(&mut self, path: &str) -> u32 {
        let now = Instant::now();
        let (rounds, begun) = self.rounds.entry(path.to_owned()).or_insert((1, now));
        if now - *begun > ROUND {
            *rounds += 1;
            *begun = now;
        }
        *rounds
    }
}

/// The browser must not keep it, or the next page's request would go unseen.
fn stand_in(
    request: &BrowserRequest,
    media_type: &'static str,
    body: &'static str,
) -> BrowserResponse {
    let mut headers = cors_permission(request);
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    BrowserResponse { status: StatusCode::OK, headers, body: body.into() }
}

fn cors_permission(request: &BrowserRequest) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (asked, allowed) in [
        (ORIGIN, ACCESS_CONTROL_ALLOW_ORIGIN),
        (ACCESS_CONTROL_REQUEST_METHOD, ACCESS_CONTROL_ALLOW_METHODS),
        (ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_ALLOW_HEADERS),
    ] {
        headers.extend(request.headers.get(asked).map(|value| (allowed, value.clone())));
    }
    headers.insert(ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
    headers
}
