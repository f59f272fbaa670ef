//! Corrects due times and pauses that were computed while the clock was ahead.
//!
//! Only waits are moved, and never a record of what happened: it may be today's clock that is wrong.

use mannerly_policy::governor::Memory;
use mannerly_policy::{DAY, Site, Time};

use crate::events::EventPosition;
use crate::feeds::FeedId;
use crate::sql::{AsJson, params};
use crate::webhooks::{self, WebhookId};
use crate::{Result, Tx, articles, sites};

const ROWS_PER_STEP: usize = 2000;
/// Each takes a round trip.
const PAUSES_PER_STEP: u64 = 20;

/// Resets to `now` the waits that began after `horizon`. It may be begun again at any step.
#[derive(Debug, Clone, Copy)]
pub struct WaitReset {
    pub horizon: Time,
    pub now: Time,
}

/// A table, and the key after which to go on in it.
#[derive(Debug, Clone)]
pub enum ResetStep {
    Feeds(FeedId),
    FeedSites(Option<Site>),
    Pauses(Option<Site>),
    Deliveries(WebhookId, EventPosition),
    CrawlSchedules,
    Articles,
}

impl ResetStep {
    pub const FIRST: Self = Self::Feeds(FeedId(0));
}

/// How many waits a step has reset, and the step to take next.
type Outcome = Result<(u64, Option<ResetStep>)>;

impl WaitReset {
    pub fn take(self, tx: &Tx, step: ResetStep) -> Outcome {
        match step {
            ResetStep::Feeds(after) => self.feeds(tx, after),
            ResetStep::FeedSites(after) => self.feed_sites(tx, after),
            ResetStep::Pauses(after) => self.pauses(tx, after),
            ResetStep::Deliveries(webhook, after) => self.deliveries(tx, webhook, after),
            ResetStep::CrawlSchedules => self.crawl_schedules(tx),
            ResetStep::Articles => self.articles(tx),
        }
    }

    fn feeds(self, tx: &Tx, after: FeedId) -> Outcome {
        let sql = "SELECT max(id) FROM (
                       SELECT id FROM feeds WHERE id > ?1 ORDER BY id LIMIT ?2) step";
        let Some(last) = tx.one(sql, params![after, ROWS_PER_STEP])? else {
            return Ok((0, Some(ResetStep::FeedSites(None))));
        };
        let reset = tx.execute_and_count(
            "UPDATE feeds SET asked_at = ?2, due_at = ?2
             WHERE id > ?3 AND id <= ?4 AND due_at > ?2 AND coalesce(checked_at, added_at) > ?1",
            params![self.horizon, self.now, after, last],
        )?;
        Ok((reset, Some(ResetStep::Feeds(last))))
    }

    /// A site's times may be too early, so there is no need to know whose feeds were reset.
    fn feed_sites(self, tx: &Tx, after: Option<Site>) -> Outcome {
        let after = after.as_ref().map_or("", Site::as_str);
        let sql = "SELECT max(site) FROM (
                       SELECT site FROM feed_sites WHERE site > ?1 ORDER BY site LIMIT ?2) step";
        let Some(last) = tx.one::<Option<Site>>(sql, params![after, ROWS_PER_STEP])? else {
            return Ok((0, Some(ResetStep::Pauses(None))));
        };
        tx.execute(
            "UPDATE feed_sites SET due_at = ?1, ready_at = ?1
             WHERE site > ?2 AND site <= ?3 AND ready_at > ?1",
            params![self.now, after, last],
        )?;
        Ok((0, Some(ResetStep::FeedSites(Some(last)))))
    }

    fn pauses(self, tx: &Tx, after: Option<Site>) -> Outcome {
        let sql = "SELECT site, memory FROM sites WHERE site > ?1 ORDER BY site LIMIT ?2";
        let after = after.as_ref().map_or("", Site::as_str);
        let page: Vec<(Site, Option<AsJson<Memory>>)> =
            tx.all(sql, params![after, ROWS_PER_STEP / 10])?;
        let (mut reset, mut next) = (0, ResetStep::Deliveries(WebhookId(0), EventPosition(0)));
        for (site, memory) in page {
            if let Some(AsJson(mut memory)) = memory
                && memory.rewind(self.horizon, self.now)
            {
                sites::replace_memory(tx, &site, memory)?;
                reset += 1;
            }
            next = ResetStep::Pauses(Some(site));
            if reset == PAUSES_PER_STEP {
                break;
            }
        }
        Ok((reset, Some(next)))
    }

    fn deliveries(self, tx: &Tx, webhook: WebhookId, after: EventPosition) -> Outcome {
        let sql = "SELECT max(position) FROM (
                       SELECT position FROM deliveries WHERE webhook = ?1 AND position > ?2
                       ORDER BY position LIMIT ?3) step";
        let Some(last) = tx.one(sql, params![webhook, after, ROWS_PER_STEP])? else {
            let next = match webhooks::page(tx, webhook, 1)?.first() {
                Some(next) => ResetStep::Deliveries(next.id, EventPosition(0)),
                None => ResetStep::CrawlSchedules,
            };
            return Ok((0, Some(next)));
        };
        webhooks::lock(tx, webhook)?;
        let reset = tx.execute_and_count(
            "UPDATE deliveries SET due_at = ?2
             WHERE webhook = ?3 AND position > ?4 AND position <= ?5
               AND first_failure > ?1 AND due_at > ?2",
            params![self.horizon, self.now, webhook, after, last],
        )?;
        Ok((reset, Some(ResetStep::Deliveries(webhook, last))))
    }

    fn crawl_schedules(self, tx: &Tx) -> Outcome {
        let sql = "UPDATE crawl_schedules SET next_at = period + ?2 WHERE next_at > period + ?1";
        Ok((tx.execute_and_count(sql, params![self.horizon, self.now])?, Some(ResetStep::Articles)))
    }

    /// When their waits began is not stored, but a right clock sets none longer than a day.
    fn articles(self, tx: &Tx) -> Outcome {
        articles::sites::end_waits_beyond(tx, self.horizon + DAY, self.now)?;
        Ok((0, None))
    }
}
