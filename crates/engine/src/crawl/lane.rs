//! A crawl's requests to one site.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Run, Step};
use mannerly_policy::crawl::outage;
use mannerly_policy::governor::{Fingerprint, GiveUp, Symptom};
use mannerly_policy::{Note, Site, Time};
use mannerly_store::crawls::sitemaps::Sitemap;
use tokio::task::JoinSet;
use url::Url;

use super::Pending;
use super::doubts::{self, Doubts, Reopened, TestResult};
use super::errands::{File, Reading};
use super::job::{self, FetchResult, Job, Suspect, Target};
use super::origins::{Admission, Origins};
use super::visit::{self, Context, Finding, Visit};

pub(super) struct Lane {
    context: Arc<Context>,
    pub run: Run<Job>,
    pub origins: Origins,
    doubts: Doubts,
    flights: JoinSet<(FetchResult, u32)>,
    /// Jobs that are queued at a later time.
    delayed: VecDeque<(Time, Job)>,
    events: VecDeque<Event>,
    gave_up: bool,
    /// Why the site's pages are left pending, if it is down or has banned us.
    pub outage: Option<Note>,
    /// Nothing more is started.
    pub closing: bool,
    pub crawl_delay: Duration,
    pub last_start: Time,
    /// Since the crawler last took them.
    requests: u64,
    refusals_taken: u64,
}

pub(super) enum Event {
    Visited(Box<Visit>),
    Read(Box<Reading>),
    /// What was taken for their content was a refusal.
    Reopened(Reopened),
    /// Nothing has ended, but there is news to show.
    News,
}

impl Lane {
    pub fn new(context: Arc<Context>, site: &Site) -> Self {
        Self {
            run: context.door.run(site, context.limits),
            context,
            origins: Origins::default(),
            doubts: Doubts::default(),
            flights: JoinSet::new(),
            delayed: VecDeque::new(),
            events: VecDeque::new(),
            gave_up: false,
            outage: None,
            closing: false,
            crawl_delay: Duration::ZERO,
            last_start: Time::MIN,
            requests: 0,
            refusals_taken: 0,
        }
    }

    pub fn add_page(&mut self, page: Pending) {
        if let Some(job) = self.admit(page) {
            self.queue(job);
        }
    }

    /// Takes a page that the governor asked to have drawn from elsewhere in the queue.
    pub fn add_drawn(&mut self, page: Pending) {
        match self.admit(page) {
            Some(job) if self.gave_up => self.abandon(job),
            Some(job) => {
                let request = job.for_governor();
                self.run.push_sample(job, request);
            }
            None => {}
        }
    }

    pub fn add_sitemap(&mut self, sitemap: Sitemap) {
        self.queue(Job::new(Target::Sitemap(sitemap)));
    }

    /// Asks again for each short page that several URLs returned. That is left for the end, when
    /// the site has had a moment with no requests.
    pub fn test_lookalikes(&mut self) {
        let wait = self.context.limits.second_try_wait();
        for (page, (url, last_seen)) in self.doubts.begin_tests() {
            self.delayed.push_back((last_seen + wait, Job::new(Target::Lookalike(url, page))));
        }
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn is_flying(&self) -> bool {
        !self.flights.is_empty()
    }

    /// Whether it will do nothing more unless it is given pages.
    pub fn is_idle(&self) -> bool {
        let has_work = !self.run.is_empty() || self.doubts.is_testing();
        !self.is_flying() && !self.has_events() && (self.outage.is_some() || !has_work)
    }

    /// Makes requests until there is something to tell. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Event {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            let delay_ends = self.delayed.front().map(|&(until, _)| until);
            tokio::select! {
                biased;
                Some(fetched) = self.flights.join_next() => match fetched {
                    Ok((result, requests)) => self.on_result(result, requests),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
                step = self.run.next(), if !self.closing && !self.run.is_empty() => self.take(step),
                () = self.context.clock.sleep_until(delay_ends.unwrap_or(Time::MAX)), if delay_ends.is_some() => {
                    if let Some((_, job)) = self.delayed.pop_front() {
                        self.queue(job);
                    }
                }
                else => std::future::pending().await,
            }
        }
    }

    fn admit(&mut self, page: Pending) -> Option<Job> {
        let admission = match self.context.door.check(&page.url) {
            Err(error) => Admission::Barred(Visit::ended(page, visit::failure(&error)).into()),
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
            return self.abandon(job);
        }
        let request = job.for_governor();
        self.run.push(job, request);
    }

    fn take(&mut self, step: Step<Job>) {
        match step {
            Step::Start(entry, permit) => {
                self.last_start = self.context.clock.now();
                self.flights.spawn(job::send(self.context.clone(), entry, permit));
            }
            Step::Failed(entry) => self.fail(entry.item),
            Step::Postpone { entry, .. } => self.abandon(entry.item),
            Step::GaveUp(GiveUp::Refused) => {
                self.gave_up = true;
                self.run.drain().for_each(|entry| self.abandon(entry.item));
            }
            Step::GaveUp(GiveUp::Down(symptom)) => {
                self.close(outage::site_down(self.run.site(), symptom));
            }
            Step::GaveUp(GiveUp::Banned(symptom)) => {
                self.close(outage::banned(self.run.site(), symptom));
            }
            Step::Empty => {}
        }
    }

    fn close(&mut self, why: Note) {
        self.outage = Some(why);
        self.closing = true;
        self.events.push_back(Event::News);
    }

    fn on_result(&mut self, result: FetchResult, requests: u32) {
        self.requests += u64::from(requests);
        match result {
            FetchResult::SetBack(entry, ruling) => {
                if self.is_untestable_robots(&entry.item) {
                    self.fail(entry.item);
                } else if let Some(entry) = self.run.take_back(entry, ruling) {
                    self.abandon(entry.item);
                }
                self.events.push_back(Event::News);
            }
            FetchResult::Page(visit) => {
                let (url, now) = (visit::spelled(&visit.page), self.context.clock.now());
                match visit.finding {
                    Finding::ShortPage(page) => {
                        self.doubts.add_page(page, visit.page.key, url, now)
                    }
                    Finding::Links(_) => self.doubts.add_page_with_links(url, now),
                    _ => {}
                }
                self.events.push_back(Event::Visited(visit));
            }
            FetchResult::File(job, url, file) => self.end_with_file(job, url, file),
        }
        self.read_refused_robots_again();
    }

    /// A robots.txt may always answer as its site's limiter does, and only a page that works can
    /// show that. So its result stands for now, and it is read again when one has.
    fn is_untestable_robots(&self, job: &Job) -> bool {
        let lets_crawl_begin = matches!(
            job.suspect,
            Some(Suspect::File(File::Absent(_) | File::Challenged | File::Read(_)))
        );
        matches!(job.target, Target::Robots(_))
            && lets_crawl_begin
            && job.attempts >= 2
            && !self.run.has_control()
    }

    /// Ends a job with its suspect result, which was its URL's own fault.
    fn fail(&mut self, mut job: Job) {
        match (job.suspect.take(), job.target) {
            (Some(Suspect::Page(result)), Target::Page(page)) => {
                let (mut outcome, finding) = *result;
                outcome.attempts = job.attempts;
                self.events.push_back(Event::Visited(Visit { page, outcome, finding }.into()));
            }
            (Some(Suspect::File(file)), target) => {
                let job = Job { target, ..job };
                let url = job.url().clone();
                self.end_with_file(job, url, file);
            }
            (_, target) => self.abandon(Job { target, ..job }),
        }
    }

    /// Ends a job that was refused to the end, or never reached.
    fn abandon(&mut self, job: Job) {
        let url = job.url().clone();
        let Target::Page(page) = job.target else {
            return self.end_with_file(job, url, File::Refused);
        };
        let outcome = visit::rate_limited(job.attempts, job.last_status);
        self.events.push_back(Event::Visited(Visit::ended(page, outcome).into()));
    }

    fn end_with_file(&mut self, job: Job, found_at: Url, file: File) {
        match job.target {
            Target::Robots(url) => {
                let is_tested = self.run.has_control();
                let known = if is_tested { self.run.observations().refuses_with } else { vec![] };
                self.doubts.add_robots(&url, &file, job.last_status, &known);
                self.learn_rules(&url, file);
            }
            Target::Sitemap(sitemap) => {
                let lookalike = doubts::lookalike(&file);
                let reading = Reading::of(&self.context, sitemap, found_at, file);
                if let Some(symptom) = lookalike
                    && reading.pages.is_empty()
                {
                    self.doubts.add_sitemap(&reading.url, symptom);
                }
                self.events.push_back(Event::Read(reading.into()));
            }
            Target::Lookalike(_, page) => self.continue_lookalike_test(page, &file),
            Target::Page(_) => {}
        }
    }

    fn learn_rules(&mut self, url: &Url, file: File) {
        let (bot, now) = (&self.context.door.bot().name, self.context.clock.now());
        let (delay, parked) = self.origins.learn(url, file, bot, now);
        self.crawl_delay = self.crawl_delay.max(delay.unwrap_or_default());
        self.run.set_delay(self.crawl_delay);
        parked.into_iter().for_each(|page| self.add_page(page));
    }

    fn continue_lookalike_test(&mut self, page: Fingerprint, file: &File) {
        match self.doubts.continue_test(page, file) {
            TestResult::Genuine => self.events.push_back(Event::News),
            TestResult::NeedsControl(url) => self.queue(Job::new(Target::Lookalike(url, page))),
            TestResult::Refusal(reopened) => {
                let refusals = reopened.pages.len() + reopened.sitemaps.len();
                self.run.learn_limit(Symptom::Lookalike(page), refusals as u64);
                self.events.push_back(Event::Reopened(reopened));
            }
        }
    }

    /// The pages in the queue were admitted without rules, so they wait for the real ones.
    fn read_refused_robots_again(&mut self) {
        if !self.doubts.has_robots() || !self.run.has_control() {
            return;
        }
        let refused = self.doubts.take_refused_robots(&self.run.observations());
        if refused.is_empty() {
            return;
        }
        refused.iter().for_each(|url| self.origins.forget(url));
        for entry in self.run.drain() {
            match entry.item.target {
                Target::Page(page) => self.add_page(page),
                target => self.queue(Job::new(target)),
            }
        }
    }

    /// The requests and refusals since the last call.
    pub fn take_counts(&mut self) -> (u64, u64) {
        let requests = mem::take(&mut self.requests) + self.run.take_control_count();
        let refusals = self.run.refusals();
        (requests, refusals - mem::replace(&mut self.refusals_taken, refusals))
    }
}
