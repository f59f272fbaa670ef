use bytes::Bytes;
use futures_util::FutureExt;
use mannerly_formats::feed::Document;
use mannerly_policy::schedule::{Explanation, Follower, Plans, Schedule, ScheduleFacts, post_time};
use mannerly_policy::websub::Links;
use mannerly_store::validation_requests::Question;
use url::Url;

use super::fetch::Validation;
use super::{Asker, Report, http_problems, reduction};
use crate::feeds::{FeedContext, FeedParser, ParseFailure, Unparsed, view};
use crate::probe::unless_it_panics;
use crate::{Result, relay};

#[derive(Clone)]
pub struct Validator {
    pub(crate) context: FeedContext,
    pub(crate) parser: FeedParser,
}

impl Validator {
    /// Fetches a feed, or the feed that a page links to. Finding none is a report too.
    pub async fn validate(&self, url: Url, asker: Asker) -> Result<Report> {
        match relay::foreign_site(&self.context, &url) {
            Some(site) if asker == Asker::Public => {
                relay::ask_owner(&self.context, site, Question::Validate, url).await
            }
            _ => self.validate_here(url, asker).await,
        }
    }

    pub(crate) async fn validate_here(&self, url: Url, asker: Asker) -> Result<Report> {
        let mut known_urls = vec![url.clone()];
        let validation = Validation::new(&self.context, &self.parser, &url, asker);
        let mut report = match unless_it_panics(validation.find_feed(url.clone())).await {
            Ok(found) => {
                let schedule = self.likely_schedule(&found.document);
                let hub = found.hub.map(|hub| asker.show(&hub));
                let shown = asker.show(&found.url);
                known_urls.push(found.url);
                Report::of_feed(shown, found.document, hub, found.problems, schedule)
            }
            Err(failure) => Report::of_failure(asker.show(&url), failure, asker),
        };
        self.add_stored_feed(&mut report, known_urls).await?;
        Ok(report)
    }

    /// Judges a document that was not fetched, such as a file called `name`.
    pub async fn validate_document(&self, name: String, bytes: Bytes) -> Report {
        let unparsed = Unparsed { body: bytes, content_type: None, url: None };
        let inspect = self.parser.inspect(unparsed, reduction::drop_html);
        match unless_it_panics(inspect.map(|result| result.map_err(ParseFailure::note))).await {
            Ok((document, mut problems)) => {
                problems.extend(http_problems::hub_without_self(&Links::default(), &document));
                let schedule = self.likely_schedule(&document);
                let hub = document.hubs.first().map(|hub| Asker::Operator.show(hub));
                Report::of_feed(name, document, hub, problems, schedule)
            }
            Err(cause) => Report::of_failure(name, cause.into(), Asker::Operator),
        }
    }

    /// Adds the schedule and the checks of the first of these URLs that is a stored feed.
    pub(super) async fn add_stored_feed(&self, report: &mut Report, urls: Vec<Url>) -> Result<()> {
        for url in urls {
            if let Some(feed) = self.context.read(move |tx| view::shared_feed(tx, &url)).await? {
                report.schedule = Some(feed.schedule);
                report.checks = feed.checks.unwrap_or_default();
                report.last_check = feed.last_check;
                report.last_error = feed.last_error;
                report.stored = true;
                break;
            }
        }
        Ok(())
    }

    /// What [`Report::ASSUMED_READERS`] on the default plan would get after the first fetch.
    fn likely_schedule(&self, document: &Document) -> Explanation {
        let (rules, now) = (&self.context.config.schedule, self.context.clock.now());
        let plan = self.context.config.plans.get(Plans::DEFAULT).unwrap_or_default();
        let mut facts = ScheduleFacts { fetched: true, ..ScheduleFacts::new(now) };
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
