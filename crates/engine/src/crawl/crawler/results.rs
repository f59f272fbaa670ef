//! What the lanes bring back, on its way into the next batch.

use std::mem;
use std::time::Duration;

use mannerly_policy::crawl::PageStatus;
use mannerly_policy::{Note, Site};
use url::Url;

use super::Crawler;
use crate::crawl::ending::Stop;
use crate::crawl::frontier::{Record, Redirect};
use crate::crawl::lane::Event;
use crate::crawl::origins;
use crate::crawl::visit::{self, Finding, Visit};

/// How long a result waits for others to share its write. A kill loses no more than this.
const LINGER: Duration = Duration::from_millis(20);

impl Crawler {
    pub(super) fn handle(&mut self, site: &Site, event: Event) {
        match event {
            Event::Visited(visit) => self.note_visit(*visit),
            Event::Read(mut reading) => {
                let pages = mem::take(&mut reading.pages);
                let links = self.resolver.resolve(&reading.base, pages.iter().map(String::as_str));
                self.batch.records.push(Record::Sitemap { reading: *reading, links });
            }
            Event::Refused => {}
        }
        // A lane that has run dry, or is refused all it has, needs the pages that a write brings.
        let lane = self.lane(site);
        let is_dry = lane.run.is_empty() && !lane.has_events();
        let linger =
            if is_dry || lane.run.wanted_sample().is_some() { Duration::ZERO } else { LINGER };
        self.write_due = self.write_due.min(self.engine.now() + linger);
    }

    fn note_visit(&mut self, visit: Visit) {
        self.count_errors(&visit);
        let Visit { page, mut outcome, finding } = visit;
        let (mut links, mut redirect) = (Vec::new(), None);
        // Until the start page is found, nothing says what the sitemaps' URLs are in scope of.
        let mut is_settled = outcome.status != PageStatus::Pending;
        match finding {
            Finding::Links(html) => {
                links = self.resolver.resolve(&html.base(visit::spelled(&page)), html.links());
            }
            Finding::Redirect(chain) => {
                let target = self.resolver.normal(chain.url.clone());
                if page.depth == 0 {
                    self.move_home(&target);
                    is_settled = false;
                }
                let in_scope = page.depth == 0 || self.resolver.scope.contains(&target);
                outcome.redirects_to = Some(target.clone());
                redirect = Some(Box::new(Redirect { target, in_scope, chain }));
            }
            Finding::RobotsUnreadable if origins::name(&page.url) == origins::name(&self.home) => {
                return outcome.error.into_iter().for_each(|why| self.stop(Stop::Failed(why)));
            }
            Finding::NetworkError => is_settled = false,
            Finding::RobotsUnreadable | Finding::Nothing => {}
        }
        if is_settled {
            let sitemaps = self.lane(&page.site).origins.take_sitemaps(&page);
            self.batch.new_sitemaps.extend(sitemaps);
        }
        self.left_unreached |=
            outcome.status == PageStatus::RateLimited && outcome.http_status.is_none();
        self.batch.records.push(Record::Page { page: Box::new(page), outcome, links, redirect });
    }

    fn move_home(&mut self, home: &Url) {
        self.resolver.scope.move_to(home);
        self.home = home.clone();
        self.batch.new_home = Some(home.clone());
    }

    /// Second tries come bunched together, so they say nothing new about the site.
    fn count_errors(&mut self, Visit { page, outcome, finding }: &Visit) {
        self.errors_in_a_row = match finding {
            Finding::NetworkError if page.failed_before => return,
            Finding::NetworkError => self.errors_in_a_row + 1,
            _ if outcome.status == PageStatus::Challenged => self.errors_in_a_row + 1,
            _ if outcome.http_status.is_some() => 0,
            _ => return,
        };
        let limit = self.settings.bounds.max_errors_in_a_row.max(1);
        if let Some(last) = outcome.error.as_ref().filter(|_| self.errors_in_a_row >= limit) {
            let why = format!(
                "stopped after {limit} bot checks or network errors in a row; the last: {last}"
            );
            self.stop(Stop::Failed(Note::new("errors_in_a_row", why)));
        }
    }
}
