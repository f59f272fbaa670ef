//! One feed's past.

use mannerly_policy::{DAY, Time};
use mannerly_store::entries::{self, Entry};
use mannerly_store::feeds::Feed;
use mannerly_store::feeds::history::{self, OutcomeSum};
use mannerly_store::subscriptions::{self, Subscriber};
use mannerly_store::{Result, readers};

use super::{DEFAULT_READER, FeedTransaction, FeedView, view};

const DAYS: u32 = 364;
const LATEST_POSTS: usize = 5;
const SUBSCRIBERS: usize = 10;

#[derive(Debug)]
pub struct Analytics {
    pub feed: FeedView,
    /// The start of each UTC day of the last 52 weeks, today last, and its number of posts.
    pub posts_by_day: Vec<(Time, u64)>,
    /// Of all checks that are still in the log.
    pub outcomes: Vec<OutcomeSum>,
    pub latest_posts: Vec<Entry>,
    /// A few of them: the default reader first, then those who boost the feed.
    pub subscribers: Vec<Subscriber>,
    /// Whether any check has brought a feed.
    pub was_read: bool,
    /// The end of a pause of its site or host.
    pub paused_until: Option<Time>,
    pub default_reader_may_follow: bool,
}

pub(super) fn read(tx: &FeedTransaction, feed: Feed) -> Result<Analytics> {
    let start = tx.now.floor(DAY) - (DAYS - 1) * DAY;
    let mut posts_by_day: Vec<_> = (0..DAYS).map(|day| (start + day * DAY, 0)).collect();
    for (day, posts) in history::posts_by_day(tx, feed.id, start)? {
        if let Some((_, count)) = posts_by_day.get_mut(day as usize) {
            *count = posts;
        }
    }
    let default_reader = readers::named(tx, DEFAULT_READER)?.map(|reader| reader.id);
    Ok(Analytics {
        posts_by_day,
        was_read: feed.facts.fetched,
        paused_until: paused_until(tx, &feed),
        default_reader_may_follow: feed.may_be_followed_by(default_reader),
        outcomes: history::outcomes(tx, feed.id)?,
        latest_posts: entries::latest(tx, feed.id, LATEST_POSTS)?,
        subscribers: subscriptions::foremost_subscribers(tx, feed.id, DEFAULT_READER, SUBSCRIBERS)?,
        feed: view::with_checks(tx, feed)?,
    })
}

pub(super) fn paused_until(tx: &FeedTransaction, feed: &Feed) -> Option<Time> {
    let memory = tx.door.governors().memory(&tx.site_of(&feed.url));
    memory.closed_until(Some(feed.host()), &tx.config.feeds.limits(), tx.now)
}
