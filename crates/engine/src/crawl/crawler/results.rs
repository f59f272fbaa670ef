//! What the lanes bring back, on its way into the next batch.

use std::mem;
use std::time::Duration;

use mannerly_policy::Site;
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::crawl::outage::OPTED_OUT;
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
        self.has_news = true;
        match event {
            Event::Visited(visit) => self.note_visit(*visit),
            Event::Read(mut reading) => {
                let pages = mem::take(&mut reading.pages);
                let links = self.resolver.resolve(&reading.base, pages.iter().map(String::as_str));
                self.batch.records.push(Record::Sitemap { reading: *reading, links });
            }
            Event::Reopened(reopened) => self.batch.records.push(Record::Reopened(reopened)),
            Event::News => {}
        }
        // A lane that has run dry, or is refused all it has, needs the pages that a write brings.
        let lane = self.lane(site);
        let is_dry = lane.run.is_empty() && !lane.has_events();
        let linger =
            if is_dry || lane.run.wanted_sample().is_some() { Duration::ZERO } else { LINGER };
        self.write_due = self.write_due.min(self.crawls.clock.now() + linger);
    }

    fn note_visit(&mut self, visit: Visit) {
        let Visit { page, mut outcome, finding } = visit;
        let (mut links, mut redirect) = (Vec::new(), None);
        // Until the start page is found, nothing says what the sitemaps' URLs are in scope of.
        let mut is_settled = outcome.status != PageStatus::Failed || outcome.http_status.is_some();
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
                if let Some(why) = outcome.error {
                    self.stop(Stop::Failed(why));
                }
                return;
            }
            Finding::RobotsUnreadable | Finding::ShortPage(_) | Finding::Nothing => {}
        }
        // A site that has answered nothing has no sitemap for us either.
        if is_settled && self.lane(&page.site).run.has_control() {
            let sitemaps = self.lane(&page.site).origins.take_sitemaps(&page);
            self.batch.new_sitemaps.extend(sitemaps);
        }
        self.left_unreached |= outcome.status == PageStatus::RateLimited && outcome.attempts == 0;
        if let Some(why) = outcome.error.as_ref().filter(|why| why.code == OPTED_OUT) {
            self.opted_out.get_or_insert_with(|| why.clone());
        }
        self.batch.records.push(Record::Page { page: Box::new(page), outcome, links, redirect });
    }

    fn move_home(&mut self, home: &Url) {
        self.resolver.scope.move_to(home);
        self.home = home.clone();
        self.batch.new_home = Some(home.clone());
    }
}
