//! One thing that a crawl wants from a site, and the request for it.

use std::sync::Arc;

use http::StatusCode;
use mannerly_fetch::{End, Fetched, Outcome, Permit, Ruling, Setback};
use mannerly_policy::governor::{self, Entry, Fingerprint};
use mannerly_store::crawls::frontier;
use mannerly_store::crawls::sitemaps::Sitemap;
use url::Url;

use super::Pending;
use super::errands::File;
use super::visit::{Context, Finding, Visit};

pub(super) struct Job {
    pub target: Target,
    /// How often it has met a setback, and the last one's status.
    pub attempts: u32,
    pub last_status: Option<StatusCode>,
    /// What it ends with, if its last suspect result stands.
    pub suspect: Option<Suspect>,
}

pub(super) enum Target {
    Page(Pending),
    Robots(Url),
    Sitemap(Sitemap),
    /// A URL that is asked again, to test this short page, which several returned.
    Lookalike(Url, Fingerprint),
}

pub(super) enum Suspect {
    Page(Box<(frontier::Outcome, Finding)>),
    File(File),
}

/// How a job's request came back.
pub(super) enum FetchResult {
    SetBack(Entry<Job>, Ruling),
    Page(Box<Visit>),
    /// With the URL at which it was found.
    File(Job, Url, File),
}

impl Job {
    pub fn new(target: Target) -> Self {
        Self { target, attempts: 0, last_status: None, suspect: None }
    }

    pub fn url(&self) -> &Url {
        match &self.target {
            Target::Page(Pending { url, .. })
            | Target::Robots(url)
            | Target::Sitemap(Sitemap { url, .. })
            | Target::Lookalike(url, _) => url,
        }
    }

    pub fn for_governor(&self) -> governor::Request {
        governor::Request::to(self.url().host_str().unwrap_or_default())
    }

    fn count(&mut self, setback: &Setback) {
        if setback.ruling.was_sent() {
            self.attempts += 1;
            self.last_status = setback.status();
        }
    }
}

/// Makes a job's request, and reads a page where it arrives: pages are parsed side by side. Also
/// returns how many requests that took.
pub(super) async fn send(
    context: Arc<Context>,
    entry: Entry<Job>,
    permit: Permit,
) -> (FetchResult, u32) {
    let Entry { item: job, request: asked } = entry;
    let Target::Page(page) = job.target else {
        return send_for_file(&context, Entry { item: job, request: asked }, permit).await;
    };
    let (request, started) = (context.page_request(&page), context.clock.now());
    let outcome = permit.send(&request).await;
    let requests = u32::from(outcome.was_requested());
    let result = match outcome {
        Outcome::Answered(response) => Ok(response),
        Outcome::Failed(error) => Err(error),
        Outcome::SetBack(setback) => {
            let Visit { page, outcome, finding } = Visit::of(page, &setback.result);
            let mut job = Job { target: Target::Page(page), ..job };
            job.count(&setback);
            let Setback { result, ruling } = *setback;
            if ruling.is_suspect() {
                job.suspect = Some(Suspect::Page(Box::new((outcome, finding))));
                context.archive(request.url, started, result).await;
            }
            return (FetchResult::SetBack(Entry { item: job, request: asked }, ruling), requests);
        }
    };
    let mut visit = Visit::of(page, &result);
    visit.outcome.attempts = job.attempts + requests;
    context.archive(request.url, started, result).await;
    (FetchResult::Page(visit.into()), requests)
}

async fn send_for_file(
    context: &Context,
    mut entry: Entry<Job>,
    permit: Permit,
) -> (FetchResult, u32) {
    match permit.fetch(File::request(context, entry.item.url().clone())).await {
        Ok(Fetched { url, end, requests, .. }) => {
            (FetchResult::File(entry.item, url, File::of(end)), requests)
        }
        Err(setback) => {
            entry.item.count(&setback);
            let Setback { result, ruling } = *setback;
            if ruling.symptom().is_some() {
                entry.item.suspect = Some(Suspect::File(File::of(End::from(result))));
            } else if ruling.is_refusal() {
                entry.item.suspect = None;
            }
            let requests = u32::from(ruling.was_sent());
            (FetchResult::SetBack(entry, ruling), requests)
        }
    }
}
