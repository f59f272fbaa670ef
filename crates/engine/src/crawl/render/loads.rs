//! What the tabs ask for, each requested once for all of them.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use http::header::{CONTENT_LENGTH, COOKIE, HOST, RANGE, REFERER};
use http::{HeaderMap, HeaderName};
use lru::LruCache;
use mannerly_fetch::{BrowserRequest, BrowserResponse, ResourceType};
use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_policy::{SECOND, Site, Time};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::{BrowserLoad, LoadKey, PendingPage};

const MOST_KEPT_BYTES: usize = 64 << 20;
/// About what a response takes beside its body.
const BYTES_PER_ENTRY: usize = 2048;
/// With more, a target is requested again when its turn comes.
const MOST_KEPT_RESULTS: usize = 100_000;
/// How long a page waits for another site.
const OUTSIDE_WAIT: Duration = SECOND.saturating_mul(8);

pub(super) struct TabRequest {
    pub request: BrowserRequest,
    /// It also says whether the response is from another origin than the page has named.
    pub reply: oneshot::Sender<(Loaded, bool)>,
}

#[derive(Clone)]
pub(super) enum Loaded {
    Response(BrowserResponse),
    /// By the audited site, to the end.
    Refused,
    Failed,
}

/// Where a tab's request goes.
pub(super) struct Destination {
    pub url: Url,
    pub site: Site,
    pub kind: TargetKind,
}

struct LoadUnderWay {
    tabs: Vec<WaitingTab>,
    /// Only a script's fetch is ever abandoned: it may be a stream, and hold a connection for good.
    abandoned: Option<CancellationToken>,
}

struct WaitingTab {
    reply: oneshot::Sender<(Loaded, bool)>,
    is_mapped: bool,
}

pub(super) struct Loads {
    under_way: HashMap<LoadKey, LoadUnderWay>,
    outside_deadlines: VecDeque<(Time, LoadKey)>,
    kept: LruCache<LoadKey, Loaded>,
    kept_bytes: usize,
    posts: u64,
    /// Each waits for the frontier to hand out its target.
    results: HashMap<UrlKey, Box<PageResult>>,
}

impl Loads {
    pub fn new() -> Self {
        let (under_way, outside_deadlines, results) = Default::default();
        let kept = LruCache::unbounded();
        Self { under_way, outside_deadlines, kept, kept_bytes: 0, posts: 0, results }
    }

    /// Returns the target to request, unless its response is kept or on its way.
    pub fn begin(&mut self, asked: TabRequest, to: Destination, now: Time) -> Option<PendingPage> {
        let TabRequest { request, reply } = asked;
        let Destination { url, site, kind } = to;
        let tab = WaitingTab { reply, is_mapped: url.origin() != request.url.origin() };
        let headers = pages_own_headers(&request, kind);
        let key = self.key_of(&url, &request, &headers);
        if let Some(loaded) = self.kept.get(&key) {
            tab.answer(loaded);
            return None;
        }
        if let Some(load) = self.under_way.get_mut(&key) {
            load.tabs.push(tab);
            return None;
        }
        let abandoned = CancellationToken::new();
        let may_be_stream = request.resource_type == ResourceType::Data && kind == TargetKind::Own;
        let load =
            LoadUnderWay { tabs: vec![tab], abandoned: may_be_stream.then(|| abandoned.clone()) };
        self.under_way.insert(key, load);
        if kind == TargetKind::Outside {
            self.outside_deadlines.push_back((now + OUTSIDE_WAIT, key));
        }
        let load = Some(Box::new(BrowserLoad { key, headers, body: request.body, abandoned }));
        let key = UrlKey::of(&url);
        Some(PendingPage { kind, position: 0, key, url, site, depth: 1, redirects: None, load })
    }

    pub fn finish(
        &mut self,
        target: &PendingPage,
        load: &BrowserLoad,
        mut result: Box<PageResult>,
    ) {
        let is_refused =
            matches!(result.row.status, PageStatus::RateLimited | PageStatus::Challenged);
        let loaded = match result.response.take() {
            _ if is_refused && target.kind == TargetKind::Own => Loaded::Refused,
            Some(response) if !is_refused => Loaded::Response(*response),
            _ => Loaded::Failed,
        };
        self.answer(load.key, loaded);
        if load.body.is_none() && self.results.len() < MOST_KEPT_RESULTS {
            self.results.insert(target.key, result);
        }
    }

    /// Ends the fetches that have outlasted their pages. Later pages do not wait for them, and
    /// their targets are checked like any other.
    pub fn abandon_unwanted(&mut self) {
        let mut unwanted = Vec::new();
        for (key, LoadUnderWay { tabs, abandoned }) in &self.under_way {
            if let Some(abandoned) = abandoned
                && tabs.iter().all(|tab| tab.reply.is_closed())
            {
                abandoned.cancel();
                unwanted.push(*key);
            }
        }
        for key in unwanted {
            self.answer(key, Loaded::Failed);
        }
    }

    pub fn take_result(&mut self, target: UrlKey) -> Option<Box<PageResult>> {
        self.results.remove(&target)
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.outside_deadlines.front().map(|&(deadline, _)| deadline)
    }

    /// The pages go on without the load whose deadline it is. Its request goes on too.
    pub fn pass_deadline(&mut self) {
        if let Some((_, key)) = self.outside_deadlines.pop_front()
            && self.under_way.contains_key(&key)
        {
            self.answer(key, Loaded::Failed);
        }
    }

    fn answer(&mut self, key: LoadKey, loaded: Loaded) {
        for tab in self.under_way.remove(&key).into_iter().flat_map(|load| load.tabs) {
            tab.answer(&loaded);
        }
        if matches!(key, LoadKey::Post(_)) {
            return;
        }
        self.kept_bytes += loaded.size();
        self.kept_bytes -= self.kept.put(key, loaded).map_or(0, |earlier| earlier.size());
        while self.kept_bytes > MOST_KEPT_BYTES
            && let Some((_, oldest)) = self.kept.pop_lru()
        {
            self.kept_bytes -= oldest.size();
        }
    }

    /// A script may ask one URL for different things, by its headers.
    fn key_of(&mut self, url: &Url, request: &BrowserRequest, headers: &HeaderMap) -> LoadKey {
        if request.body.is_some() {
            self.posts += 1;
            return LoadKey::Post(self.posts);
        }
        let mut variant = 0;
        if request.resource_type == ResourceType::Data {
            for (name, value) in
                headers.iter().filter(|(name, _)| ![COOKIE, REFERER].contains(name))
            {
                variant ^= xxh3_64(&[name.as_ref(), value.as_bytes()].concat());
            }
        }
        LoadKey::Get(UrlKey::of(url), variant)
    }
}

impl WaitingTab {
    fn answer(self, loaded: &Loaded) {
        // Its page may be over.
        let _ = self.reply.send((loaded.clone(), self.is_mapped));
    }
}

impl Loaded {
    fn size(&self) -> usize {
        match self {
            Self::Response(response) => BYTES_PER_ENTRY + response.body.len(),
            Self::Refused | Self::Failed => BYTES_PER_ENTRY,
        }
    }
}

/// Without those that would pass for a person's browser, ask for only a part, or tell another site
/// of the page.
fn pages_own_headers(request: &BrowserRequest, kind: TargetKind) -> HeaderMap {
    let is_left_out = |name: &HeaderName| {
        let text = name.as_str();
        text.starts_with("sec-")
            || text.starts_with("if-")
            || matches!(text, "user-agent" | "accept-encoding" | "accept-language")
            || [HOST, RANGE, CONTENT_LENGTH].contains(name)
            || (kind == TargetKind::Outside && [COOKIE, REFERER].contains(name))
    };
    let own = request.headers.iter().filter(|(name, _)| !is_left_out(name));
    own.map(|(name, value)| (name.clone(), value.clone())).collect()
}
