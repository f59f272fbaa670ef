//! A crawl's requests to one site.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use mannerly_fetch::{Outcome, Permit, Refusal, Run, Step};
use mannerly_policy::governor::Entry;
use mannerly_policy::{Site, Time};
use mannerly_store::crawls::sitemaps::Sitemap;
use tokio::task::JoinSet;
use url::Url;

use super::Pending;
use super::errands::{File, Reading};
use super::origins::{Admission, Origins};
use super::visit::{self, Context, Visit};

pub(super) struct Lane {
    context: Arc<Context>,
    pub run: Run<Job>,
    pub origins: Origins,
    flights: JoinSet<Landing>,
    /// What failed once, each with the time of its second try.
    resting: VecDeque<(Time, Job)>,
    events: VecDeque<Event>,
    gave_up: bool,
    /// Nothing more is started.
    pub closing: bool,
    pub crawl_delay: Duration,
    pub last_start: Time,
    /// Since the crawler last took them.
    requests: u64,
    refusals: u64,
}

pub(super) enum Event {
    Visited(Box<Visit>),
    Read(Box<Reading>),
    /// Nothing has ended, but there is news to show.
    Refused,
}

pub(super) struct Job {
    target: Target,
    failed_before: bool,
    last_refusal: Option<StatusCode>,
}

enum Target {
    Page(Pending),
    Robots(Url),
    Sitemap(Sitemap),
}

/// How a request came back.
enum Landing {
    Refused(Entry<Job>, Refusal),
    Page { visit: Box<Visit>, requested: bool },
    File { job: Job, url: Url, file: File, requests: u32, refusals: u32 },
}

impl Job {
    fn new(target: Target) -> Self {
        let failed_before = matches!(&target, Target::Page(page) if page.failed_before);
        Self { target, failed_before, last_refusal: None }
    }

    fn url(&self) -> &Url {
        match &self.target {
            Target::Page(Pending { url, .. })
            | Target::Robots(url)
            | Target::Sitemap(Sitemap { url, .. }) => url,
        }
    }

    fn host(&self) -> Arc<str> {
        self.url().host_str().unwrap_or_default().into()
    }
}

impl Lane {
    pub fn new(context: Arc<Context>, site: &Site) -> Self {
        Self {
            run: context.door.run(site, context.limits),
            context,
            origins: Origins::default(),
            flights: JoinSet::new(),
            resting: VecDeque::new(),
            events: VecDeque::new(),
            gave_up: false,
            closing: false,
            crawl_delay: Duration::ZERO,
            last_start: Time::MIN,
            requests: 0,
            refusals: 0,
        }
    }

    pub fn add_page(&mut self, page: Pending) {
        match self.admit(page) {
            Some(job) if job.failed_before => self.rest(job),
            Some(job) => self.queue(job),
            None => {}
        }
    }

    /// Takes a page that the governor asked to have drawn from elsewhere in the queue.
    pub fn add_drawn(&mut self, page: Pending) {
        match self.admit(page) {
            Some(job) if self.gave_up => self.abandon(job, 0),
            Some(job) => {
                let host = job.host();
                self.run.push_sample(job, host);
            }
            None => {}
        }
    }

    pub fn add_sitemap(&mut self, sitemap: Sitemap) {
        self.queue(Job::new(Target::Sitemap(sitemap)));
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn is_flying(&self) -> bool {
        !self.flights.is_empty()
    }

    /// Makes requests until there is something to tell. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Event {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            let rest_ends = self.resting.front().map(|&(until, _)| until);
            tokio::select! {
                biased;
                Some(landing) = self.flights.join_next() => match landing {
                    Ok(landing) => self.land(landing),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
                step = self.run.next(), if !self.closing && !self.run.is_empty() => self.take(step),
                () = self.context.clock.sleep_until(rest_ends.unwrap_or(Time::MAX)), if rest_ends.is_some() => {
                    if let Some((_, job)) = self.resting.pop_front() {
                        self.queue(job);
                    }
                }
                else => std::future::pending().await,
            }
        }
    }

    fn admit(&mut self, page: Pending) -> Option<Job> {
        let admission = match self.context.door.check(&page.url) {
            Err(error) => Admission::Barred(Visit::failed(page, &error).into()),
            Ok(()) if self.context.ignore_robots => Admission::Allowed(page),
            Ok(()) => self.origins.admit(page, self.context.clock.now()),
        };
        match admission {
            Admission::Allowed(page) => return Some(Job::new(Target::Page(page))),
            Admission::Barred(visit) => self.events.push_back(Event::Visited(visit)),
            Admission::Parked(Some(robots)) => self.queue(Job::new(Target::Robots(robots))),
            Admission::Parked(None) => {}
        }
        None
    }

    fn queue(&mut self, job: Job) {
        if self.gave_up {
            return self.abandon(job, 0);
        }
        let host = job.host();
        self.run.push(job, host);
    }

    fn rest(&mut self, job: Job) {
        let until = self.context.clock.now() + self.context.limits.first_wait;
        self.resting.push_back((until, Job { failed_before: true, ..job }));
    }

    fn take(&mut self, step: Step<Job>) {
        match step {
            Step::Start(entry, permit) => {
                self.last_start = self.context.clock.now();
                self.flights.spawn(fly(self.context.clone(), entry, permit));
            }
            Step::Postpone { entry, .. } => self.abandon(entry.item, entry.request.refusals),
            Step::GaveUp => {
                self.gave_up = true;
                self.run.drain().for_each(|entry| self.abandon(entry.item, entry.request.refusals));
            }
            Step::Empty => {}
        }
    }

    fn land(&mut self, landing: Landing) {
        match landing {
            Landing::Refused(mut entry, refusal) => {
                if let Some(status) = refusal.status() {
                    self.requests += 1;
                    self.refusals += 1;
                    entry.item.last_refusal = Some(status);
                }
                if let Some(entry) = self.run.refused(entry, &refusal) {
                    self.abandon(entry.item, entry.request.refusals);
                }
                self.events.push_back(Event::Refused);
            }
            Landing::Page { visit, requested } => {
                self.requests += u64::from(requested);
                self.events.push_back(Event::Visited(visit));
            }
            Landing::File { job, url, file, requests, refusals } => {
                self.requests += u64::from(requests);
                self.refusals += u64::from(refusals);
                match file.deserves_second_try() && !job.failed_before {
                    true => self.rest(job),
                    false => self.end_errand(job.target, url, file),
                }
            }
        }
    }

    /// Ends a job that was refused to the end, or never reached.
    fn abandon(&mut self, job: Job, refusals: u32) {
        let url = job.url().clone();
        let Target::Page(page) = job.target else {
            return self.end_errand(job.target, url, File::Refused);
        };
        let mut visit = Visit::ended(page, visit::rate_limited(job.last_refusal));
        visit.outcome.attempts = refusals;
        self.events.push_back(Event::Visited(visit.into()));
    }

    fn end_errand(&mut self, target: Target, found_at: Url, file: File) {
        match target {
            Target::Robots(url) => {
                let (bot, now) = (&self.context.door.bot().name, self.context.clock.now());
                let (delay, parked) = self.origins.learn(&url, file, bot, now);
                self.crawl_delay = self.crawl_delay.max(delay.unwrap_or_default());
                self.run.set_delay(self.crawl_delay);
                parked.into_iter().for_each(|page| self.add_page(page));
            }
            Target::Sitemap(sitemap) => {
                let reading = Reading::of(&self.context, sitemap, found_at, file);
                self.events.push_back(Event::Read(reading.into()));
            }
            Target::Page(_) => {}
        }
    }

    pub fn take_counts(&mut self) -> (u64, u64) {
        (mem::take(&mut self.requests), mem::take(&mut self.refusals))
    }
}

/// Makes one job's request, and reads a page where it arrives: pages are parsed side by side.
async fn fly(context: Arc<Context>, entry: Entry<Job>, permit: Permit) -> Landing {
    let Entry { item: job, request: asked } = entry;
    let Target::Page(page) = job.target else {
        return match permit.fetch(File::request(&context, job.url().clone())).await {
            Err(refusal) => Landing::Refused(Entry { item: job, request: asked }, refusal),
            Ok(mannerly_fetch::Fetched { url, end, requests, refusals, .. }) => {
                Landing::File { job, url, file: File::of(end), requests, refusals }
            }
        };
    };
    let (request, started) = (context.page_request(&page), context.clock.now());
    let outcome = permit.send(&request).await;
    let requested = outcome.was_requested();
    let mut visit = match outcome {
        Outcome::Refused(refusal) => {
            let item = Job { target: Target::Page(page), ..job };
            return Landing::Refused(Entry { item, request: asked }, refusal);
        }
        Outcome::Failed(error) => Visit::failed(page, &error),
        Outcome::Answered(response) => {
            let visit = Visit::answered(page, &response);
            if let Some(archive) = &context.archive {
                archive.clone().add(request.url, started, response).await;
            }
            visit
        }
    };
    visit.outcome.attempts = asked.refusals + u32::from(requested);
    Landing::Page { visit: visit.into(), requested }
}
