//! A month in the life of the service, judged by the sites' log against the published table.

use std::collections::HashMap;
use std::time::Duration;

use mannerly_fetch::Reply;
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use tokio::time::sleep;

use super::world::{World, dated, feed};

/// How a feed posts, and who reads it.
#[derive(Debug, Clone, Copy)]
struct Kind {
    /// The time between posts, or the age of the only one.
    gap: Duration,
    keeps_posting: bool,
    readers: usize,
    pro: bool,
    failing: bool,
}

impl Kind {
    fn of(number: usize) -> Self {
        let (hours, keeps_posting) = match number % 50 {
            0 => (11, true),
            1 | 2 => (50, true),
            3 | 4 => (100, true),
            5..10 => (300, true),
            10..20 => (24 * 25, false),
            20..30 => (24 * 350, false),
            _ => (24 * 500, false),
        };
        let (pro, failing) = (number % 13 == 4, number % 17 == 3);
        Self { gap: hours * HOUR, keeps_posting, readers: [1, 2, 3][number % 3], pro, failing }
    }

    /// The posts made by `now`, from a little over 30 days before `start`.
    fn posts(self, start: Time, now: Time) -> Vec<Time> {
        if !self.keeps_posting {
            return vec![start - self.gap];
        }
        let times = (0..).map(|number| start - 31 * DAY + self.gap * number);
        times.take_while(|&time| time <= now).collect()
    }

    /// The interval at `now`, given the posts that were seen and the failures since.
    fn interval(self, posts: &[Time], failures: u32, now: Time) -> Duration {
        let recent = posts.iter().filter(|&&post| now.since(post) < 30 * DAY).count() as u32;
        let longest = if now.since(posts[posts.len() - 1]) < 365 * DAY { DAY } else { 7 * DAY };
        let mut interval = match recent {
            0 => return longest,
            1..5 => 4 * HOUR,
            5..10 => 3 * HOUR,
            10..30 => 2 * HOUR,
            _ => (60 * HOUR / recent).max(30 * MINUTE),
        };
        if self.readers < 3 {
            interval = (2 * interval).max(HOUR);
        }
        if self.pro {
            interval = interval.min(HOUR);
        }
        (interval * 2u32.pow(failures.min(10))).min(longest)
    }

    fn is_down(self, start: Time, now: Time) -> bool {
        self.failing && (5 * DAY..12 * DAY).contains(&now.since(start))
    }

    fn reply(self, etag: Option<&[u8]>, start: Time, now: Time) -> Reply {
        let posts = self.posts(start, now);
        let version = posts.len().to_string();
        match etag {
            _ if self.is_down(start, now) => Reply::status(500),
            Some(etag) if etag == version.as_bytes() => Reply::status(304),
            _ => {
                let known = etag.map_or(0, |etag| str::from_utf8(etag).unwrap().parse().unwrap());
                let items = posts[known..].iter().map(|&post| dated(&post.to_string(), post));
                feed(&items.collect::<String>()).header("etag", &version)
            }
        }
    }

    /// Leaves out the second try that a failure gets on a site that has just answered.
    fn checks(self, mut requests: Vec<Time>, start: Time) -> Vec<Time> {
        requests.dedup_by(|later, first| {
            self.is_down(start, *first) && (SECOND..2 * SECOND).contains(&later.since(*first))
        });
        requests
    }

    /// Each wait, and the one that the month cut short, is the table's within the spread.
    fn judge(self, checks: &[Time], start: Time, end: Time) {
        assert_eq!(checks[0], start);
        let (mut posts, mut failures) = (Vec::new(), 0);
        for (&at, next) in checks.iter().zip(checks[1..].iter().map(Some).chain([None])) {
            match self.is_down(start, at) {
                true => failures += 1,
                false => (posts, failures) = (self.posts(start, at), 0),
            }
            let until = next.copied().unwrap_or(end);
            let (waited, interval) = (until.since(at), self.interval(&posts, failures, until));
            let shortest = next.map_or(Duration::ZERO, |_| interval.mul_f64(0.95) - SECOND);
            let allowed = shortest..=interval.mul_f64(1.05) + SECOND;
            assert!(allowed.contains(&waited), "{self:?} at {at}: {waited:?} for {interval:?}");
        }
    }
}

async fn run_month(feeds: usize) {
    let mut world = World::new().await;
    let start = world.now();
    let url = |number: usize| format!("https://site{}.example/{number}", number % 97);
    for number in 0..feeds {
        world.on(&url(number), move |request, now| {
            let etag = request.headers.get("if-none-match").map(|etag| etag.as_bytes());
            Kind::of(number).reply(etag, start, now)
        });
    }
    world.set("pro", "pro", None).await;
    let those = |test: fn(Kind) -> bool| (0..feeds).filter(move |&n| test(Kind::of(n))).map(url);
    world.follow("pro", those(|kind| kind.pro)).await;
    world.follow("first", those(|kind| !kind.pro)).await;
    world.follow("second", those(|kind| kind.readers >= 2)).await;
    world.follow("third", those(|kind| kind.readers >= 3)).await;

    for _ in 0..3 {
        let serving = world.serve();
        sleep(10 * DAY).await;
        serving.stop().await;
        world.engine.restart().await;
    }

    let mut requests = HashMap::<_, Vec<_>>::new();
    world.log().into_iter().for_each(|(at, url)| requests.entry(url).or_default().push(at));
    for number in 0..feeds {
        let kind = Kind::of(number);
        let checks = kind.checks(requests.remove(&url(number)).unwrap(), start);
        kind.judge(&checks, start, world.now());
    }
}

#[tokio::test(start_paused = true)]
async fn fifty_feeds_are_checked_by_the_table_through_restarts() {
    run_month(50).await;
}

#[tokio::test(start_paused = true)]
#[ignore = "slow without optimisation; run scripts/test"]
async fn a_thousand_feeds_are_checked_by_the_table_through_restarts() {
    run_month(1000).await;
}
