//! `validate`: what a feed looks like from here, and what its publisher should mend.
//!
//! It subscribes to nothing and stores nothing.

mod delivery;
mod public;
mod relay;
mod report;
#[cfg(test)]
mod tests;
mod visit;

use std::time::Duration;

use bytes::Bytes;
use mannerly_formats::feed::{self, Document};
use mannerly_formats::urls;
use mannerly_policy::SECOND;
use mannerly_policy::schedule::{Explanation, Facts, Follower, Plans, Schedule, post_time};
use mannerly_policy::websub::Links;
use url::Url;

pub use public::{PublicReport, PublicValidator, ValidatorConfig, Verdict};
pub use report::{Report, ReportedEntry};
use visit::Visit;

use crate::feeds::FeedView;
use crate::{Engine, Result};

/// Who wants the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// They typed the URL, so its host passes the address guard.
    Operator,
    /// Anyone on the web. The values in queries are masked, and no long pause is waited out.
    Public,
}

impl Asker {
    fn show(self, url: &Url) -> String {
        match self {
            Self::Operator => urls::without_credentials(url.clone()).into(),
            Self::Public => urls::masked(url),
        }
    }

    fn patience(self) -> Duration {
        match self {
            Self::Operator => Duration::MAX,
            Self::Public => 10 * SECOND,
        }
    }
}

impl Engine {
    /// Fetches a feed, or the feed that a page links to. Finding none is a report too.
    pub async fn validate(&self, url: Url, asker: Asker) -> Result<Report> {
        match self.foreign_site(&url) {
            Some(site) if asker == Asker::Public => self.relay_validation(site, url).await,
            _ => self.validate_here(url, asker).await,
        }
    }

    async fn validate_here(&self, url: Url, asker: Asker) -> Result<Report> {
        let mut known_urls = vec![url.clone()];
        let mut report = match Visit::new(self, &url, asker).find_feed(url.clone()).await {
            Ok(found) => {
                let schedule = self.likely_schedule(&found.document);
                let hub = found.hub.map(|hub| asker.show(&hub));
                let shown = asker.show(&found.url);
                known_urls.push(found.url);
                Report::of_feed(shown, found.document, hub, found.problems, schedule)
            }
            Err(cause) => Report::of_failure(asker.show(&url), cause),
        };
        self.add_stored_feed(&mut report, known_urls).await?;
        Ok(report)
    }

    /// Judges a document that was not fetched, such as a file called `name`.
    pub async fn validate_document(&self, name: String, bytes: Bytes) -> Report {
        let max_depth = self.config().limits.xml_depth;
        match self.feeds().compute(move || feed::inspect(&bytes, None, None, max_depth)).await {
            Ok((document, mut problems)) => {
                problems.extend(delivery::hub_without_self(&Links::default(), &document));
                let schedule = self.likely_schedule(&document);
                let hub = document.hubs.first().map(|hub| Asker::Operator.show(hub));
                Report::of_feed(name, document, hub, problems, schedule)
            }
            Err(error) => Report::of_failure(name, error.note()),
        }
    }

    async fn add_stored_feed(&self, report: &mut Report, known_urls: Vec<Url>) -> Result<()> {
        if let Some(feed) = self.first_stored(known_urls).await? {
            report.schedule = Some(feed.schedule);
            report.checks = feed.checks.unwrap_or_default();
            report.stored = true;
        }
        Ok(())
    }

    async fn first_stored(&self, urls: Vec<Url>) -> Result<Option<FeedView>> {
        for url in urls {
            if let Some(feed) = self.shared_feed(url).await? {
                return Ok(Some(feed));
            }
        }
        Ok(None)
    }

    /// What [`Report::ASSUMED_READERS`] on the default plan would get after the first fetch.
    fn likely_schedule(&self, document: &Document) -> Explanation {
        let (rules, now) = (&self.config().schedule, self.now());
        let plan = self.config().plans.get(Plans::DEFAULT).unwrap_or_default();
        let mut facts = Facts { fetched: true, ..Facts::new(now) };
        facts.audience.add(
            Follower { plan, ..Follower::default() },
            Report::ASSUMED_READERS,
            rules,
            now,
        );
        for posted in document.entries.iter().filter_map(|entry| post_time(entry.date(), true, now))
        {
            facts.posts.add(posted, rules, now);
        }
        Explanation { next_check: None, ..Schedule::of(&facts, 0, rules, now).explain(rules) }
    }
}
