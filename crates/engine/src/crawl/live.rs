//! What a running crawl shows of itself.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::governor::{SiteStatus, WaitReason};
use mannerly_policy::{Note, SECOND, Time, words};
use mannerly_store::crawls::{Live, Waiting};

use super::site_queue::SiteQueue;

const RATE_SPAN: Duration = SECOND.saturating_mul(5);
/// A shorter Crawl-delay is steady work, not a wait.
const NOTICEABLE_DELAY: Duration = SECOND.saturating_mul(5);

/// The total of requests, at several times in the last few seconds.
#[derive(Default)]
pub(super) struct RateMeter(VecDeque<(Time, u64)>);

impl RateMeter {
    /// `requests` is the crawl's total so far.
    pub fn live<'a>(
        &mut self,
        queues: impl Iterator<Item = &'a SiteQueue>,
        requests: u64,
        now: Time,
    ) -> Live {
        let mut live = Live { rate: self.rate(requests, now), ..Live::default() };
        for queue in queues {
            let status = queue.run.status();
            live.connections = live.connections.max(status.connections);
            live.max_connections = live.max_connections.max(status.max_connections);
            live.pace = live.pace.or(status.pace);
            live.waiting = live.waiting.or_else(|| waiting(queue, &status, now));
        }
        live
    }

    fn rate(&mut self, total: u64, now: Time) -> f64 {
        self.0.push_back((now, total));
        while self.0.get(1).is_some_and(|&(at, _)| now.since(at) >= RATE_SPAN) {
            self.0.pop_front();
        }
        let (since, before) = self.0.front().copied().unwrap_or((now, total));
        let rate = (total - before) as f64 / now.since(since).max(SECOND / 10).as_secs_f64();
        (rate * 10.0).round() / 10.0
    }
}

fn waiting(queue: &SiteQueue, status: &SiteStatus, now: Time) -> Option<Waiting> {
    let site = queue.run.site();
    let Some((until, reason)) = status.pause else {
        let until = queue.last_request_at + queue.crawl_delay;
        if queue.crawl_delay < NOTICEABLE_DELAY || until <= now {
            return None;
        }
        let delay = words::duration(queue.crawl_delay);
        let why = format!("the robots.txt of {site} asks for {delay} between requests");
        return Some(Waiting { reason: Note::new("crawl_delay", why), until });
    };
    let why = match (reason, status.asked_until.filter(|&asked| asked > until)) {
        (WaitReason::Quota, _) => format!("the quota that {site} announced is used up"),
        (WaitReason::Failures, _) => format!(
            "several requests to {site} failed; lone ones will tell if it limits us, is down, or \
             has broken pages"
        ),
        (_, None) => format!("{site} refused a request because of a rate limit"),
        (_, Some(asked)) => format!(
            "{site} refused a request because of a rate limit, and asked for more than \
             --max-retry-after; you can stop the crawl, and resume it after {asked}"
        ),
    };
    Some(Waiting { reason: Note::new(reason.into(), why), until })
}
