use super::*;
use crate::{DAY, HOUR, MINUTE, SECOND};

fn now() -> Time {
    "2026-06-01T00:00:00Z".parse().unwrap()
}

fn pro() -> Follower {
    Follower { plan: Plans::default().get("pro").unwrap(), ..Follower::default() }
}

/// A feed that was just checked, with free readers and posts from yesterday.
fn feed(posts: u32, readers: u32) -> ScheduleFacts {
    let mut facts = ScheduleFacts {
        fetched: true,
        last_check: Some(now()),
        ..ScheduleFacts::new(now() - 900 * DAY)
    };
    for age in [60 * DAY].into_iter().chain((0..posts).map(|_| DAY)) {
        facts.posts.add(now() - age, &ScheduleRules::default(), now());
    }
    facts.audience.add(Follower::default(), readers, &ScheduleRules::default(), now());
    facts
}

fn with(mut facts: ScheduleFacts, follower: Follower) -> ScheduleFacts {
    facts.audience.add(follower, 1, &ScheduleRules::default(), now());
    facts
}

fn last_posted(age: Duration) -> ScheduleFacts {
    let mut facts = ScheduleFacts { posts: Posts::default(), ..feed(0, 3) };
    facts.posts.add(now() - age, &ScheduleRules::default(), now());
    facts
}

fn schedule(facts: ScheduleFacts) -> Schedule {
    Schedule::of(&facts, 7, &ScheduleRules::default(), now())
}

fn interval(facts: ScheduleFacts) -> Duration {
    schedule(facts).interval.unwrap()
}

/// The shortest and the longest wait among many feeds with these facts.
fn waits(facts: ScheduleFacts) -> (Duration, Duration) {
    let next =
        |seed| Schedule::of(&facts, seed, &ScheduleRules::default(), now()).next_check.unwrap();
    let waits: Vec<_> = (0..500).map(|seed| next(seed).since(now())).collect();
    (*waits.iter().min().unwrap(), *waits.iter().max().unwrap())
}

#[test]
fn the_posts_of_thirty_days_set_the_interval() {
    let table = [(0, 1440), (1, 240), (4, 240), (5, 180), (9, 180), (10, 120), (29, 120)];
    let busy = [(30, 120), (40, 90), (60, 60), (120, 30), (5000, 30)];
    for (posts, minutes) in table.into_iter().chain(busy) {
        assert_eq!(interval(feed(posts, 3)), minutes * MINUTE, "{posts} posts");
    }
    assert!(interval(feed(31, 3)) < 2 * HOUR);
}

#[test]
fn a_feed_turns_quiet_after_thirty_days_and_dormant_after_a_year() {
    assert_eq!(interval(last_posted(30 * DAY - SECOND)), 4 * HOUR);
    assert_eq!(interval(last_posted(30 * DAY)), DAY);
    assert_eq!(interval(last_posted(365 * DAY - SECOND)), DAY);
    assert_eq!(interval(last_posted(365 * DAY)), 7 * DAY);
    assert_eq!(last_posted(29 * DAY).posts.stale_at, Some(now() + DAY));
}

#[test]
fn a_feed_without_dated_posts_counts_the_day_it_was_added() {
    let added =
        |age| interval(ScheduleFacts { posts: Posts::default(), added: now() - age, ..feed(0, 3) });
    assert_eq!(added(30 * DAY - SECOND), 4 * HOUR);
    assert_eq!(added(30 * DAY), DAY);
    assert_eq!(added(365 * DAY), 7 * DAY);
}

#[test]
fn a_new_feed_is_due_at_once_and_counts_as_half_an_hour() {
    let new = ScheduleFacts { audience: feed(0, 3).audience, ..ScheduleFacts::new(now()) };
    assert_eq!(schedule(new).next_check, Some(now()));
    assert_eq!(interval(new), 30 * MINUTE);
    assert_eq!(interval(ScheduleFacts { audience: feed(0, 1).audience, ..new }), HOUR);
}

#[test]
fn a_post_counts_from_its_date_or_from_first_sight() {
    assert_eq!(post_time(Some(now() - DAY), true, now()), Some(now() - DAY));
    assert_eq!(post_time(Some(now() + DAY), true, now()), Some(now()));
    assert_eq!(post_time(None, false, now()), Some(now()));
    assert_eq!(post_time(None, true, now()), None);
}

#[test]
fn a_reader_is_active_for_thirty_days() {
    let nobody = ScheduleFacts { audience: Audience::default(), ..feed(10, 0) };
    let seen = |age| with(nobody, Follower { last_seen: Some(now() - age), boosts: true, ..pro() });
    assert_eq!(interval(seen(30 * DAY - SECOND)), 10 * MINUTE);
    assert_eq!(seen(30 * DAY - SECOND).audience.stale_at, Some(now() + SECOND));
    assert_eq!(seen(30 * DAY).audience, Audience { subscribers: 1, ..Audience::default() });
    assert_eq!(schedule(seen(30 * DAY)).next_check, None);
}

#[test]
fn fewer_than_three_readers_double_the_interval() {
    assert_eq!(interval(feed(10, 3)), 2 * HOUR);
    assert_eq!(interval(feed(10, 2)), 4 * HOUR);
    assert_eq!(interval(feed(500, 2)), HOUR);
}

#[test]
fn a_paid_plan_caps_the_interval_and_may_boost() {
    assert_eq!(interval(with(feed(1, 0), pro())), HOUR);
    assert_eq!(interval(with(feed(500, 2), pro())), 30 * MINUTE);
    assert_eq!(interval(with(feed(1, 0), Follower { boosts: true, ..pro() })), 10 * MINUTE);
    let free = Follower { boosts: true, ..Follower::default() };
    assert_eq!(interval(with(feed(1, 2), free)), 4 * HOUR);
}

#[test]
fn nothing_hurries_or_slows_a_quiet_feed() {
    let boosted = with(feed(0, 0), Follower { boosts: true, ..pro() });
    assert_eq!(interval(boosted), DAY);
    assert_eq!(interval(ScheduleFacts { pushed_until: Some(now() + 9 * DAY), ..boosted }), DAY);
}

#[test]
fn a_hub_makes_checks_a_fallback_whatever_the_plans_say() {
    let pushed = |facts| interval(ScheduleFacts { pushed_until: Some(now() + 9 * DAY), ..facts });
    assert_eq!(pushed(feed(500, 3)), 3 * HOUR);
    assert_eq!(pushed(feed(500, 2)), 6 * HOUR);
    assert_eq!(pushed(feed(1, 3)), 18 * HOUR);
    assert_eq!(pushed(with(feed(10, 2), Follower { boosts: true, ..pro() })), 12 * HOUR);
}

#[test]
fn the_end_of_a_lease_brings_the_normal_schedule_back() {
    let until = |end| schedule(ScheduleFacts { pushed_until: Some(end), ..feed(10, 3) });
    assert_eq!(until(now() + 5 * HOUR).next_check, Some(now() + 5 * HOUR));
    assert_eq!(until(now() + MINUTE).next_check, schedule(feed(10, 3)).next_check);
    assert_eq!(until(now()).interval, Some(2 * HOUR));
}

#[test]
fn each_failure_doubles_the_wait_up_to_a_day_or_a_week() {
    let boosted = with(feed(1, 0), Follower { boosts: true, ..pro() });
    for (failures, minutes) in [(1, 20), (3, 80), (7, 1280), (8, 1440), (u32::MAX, 1440)] {
        assert_eq!(interval(ScheduleFacts { failures, ..boosted }), minutes * MINUTE);
    }
    assert_eq!(interval(ScheduleFacts { failures: 9, ..feed(0, 3) }), DAY);
    assert_eq!(interval(ScheduleFacts { failures: 9, ..last_posted(400 * DAY) }), 7 * DAY);
    let never_read = ScheduleFacts { fetched: false, posts: Posts::default(), ..feed(0, 3) };
    assert_eq!(interval(ScheduleFacts { failures: 20, ..never_read }), 7 * DAY);
}

#[test]
fn checks_are_spread_by_a_twentieth_but_not_across_a_promised_hour() {
    let (shortest, longest) = waits(feed(10, 3));
    assert!((114 * MINUTE..115 * MINUTE).contains(&shortest));
    assert!((125 * MINUTE..=126 * MINUTE).contains(&longest));
    assert_eq!(waits(feed(500, 2)).0, HOUR);
    assert_eq!(waits(with(feed(1, 3), pro())).1, HOUR);
    assert_eq!(waits(with(feed(1, 0), pro())), (HOUR, HOUR));
    assert!(waits(ScheduleFacts { failures: 1, ..with(feed(1, 3), pro()) }).0 > 113 * MINUTE);
}

#[test]
fn each_rule_that_shaped_the_interval_is_explained() {
    let explain = |facts| schedule(facts).explain(&ScheduleRules::default());
    let explanation = explain(ScheduleFacts { failures: 1, ..with(feed(14, 1), pro()) });
    let codes: Vec<_> = explanation.reasons.iter().map(|reason| &*reason.code).collect();
    assert_eq!(explanation.in_words, "every 2 hours");
    assert_eq!(codes, ["posts", "few_readers", "plan", "failing", "plan_no_effect"]);
    assert_eq!(explanation.reasons[0].message, "14 posts in the last 30 days: every 2 hours.");
    assert_eq!(explain(feed(0, 3)).in_words, "every day");
    assert_eq!(explain(feed(45, 3)).in_words, "every 1 hour 20 minutes");

    let opted_out = explain(ScheduleFacts { opted_out: true, ..feed(14, 3) });
    assert_eq!((opted_out.interval_seconds, &*opted_out.reasons[0].code), (None, "opted_out"));
}

/// Each plan and boost without effect, as its code and the words after the colon.
fn ineffective(schedule: &Schedule) -> Vec<String> {
    let mut found = Vec::new();
    for note in schedule.explain(&ScheduleRules::default()).reasons {
        if let Some(what) = note.code.strip_suffix("_no_effect") {
            found.push(format!("{what}: {}", note.message.split_once(": ").unwrap().1));
        }
    }
    found
}

#[track_caller]
fn assert_ineffective(schedule: &Schedule, starts: &[&str]) {
    let found = ineffective(schedule);
    assert_eq!(found.len(), starts.len(), "{found:?}");
    assert!(found.iter().zip(starts).all(|(note, start)| note.starts_with(start)), "{found:?}");
}

#[test]
fn a_plan_or_boost_that_another_rule_overrides_says_which() {
    let boosted = |posts| with(feed(posts, 2), Follower { boosts: true, ..pro() });
    let pushed = ScheduleFacts { pushed_until: Some(now() + DAY), ..boosted(10) };
    let failing = |failures, posts| schedule(ScheduleFacts { failures, ..boosted(posts) });
    assert_ineffective(&schedule(boosted(10)), &[]);
    assert_ineffective(&schedule(feed(0, 3)), &[]);
    assert_ineffective(
        &schedule(boosted(0)),
        &["plan: the feed is quiet", "boost: the feed is quiet"],
    );
    assert_ineffective(&failing(1, 0), &["plan: the feed is quiet", "boost: the feed is quiet"]);
    assert_ineffective(&schedule(pushed), &["plan: a WebSub hub", "boost: a WebSub hub"]);
    assert_ineffective(&schedule(boosted(500)), &["plan: the interval is already shorter"]);
    assert_ineffective(&failing(2, 10), &["boost: failed checks"]);
    assert_ineffective(&failing(3, 500), &["plan: failed checks", "boost: failed checks"]);

    let slow_boost = ScheduleRules { boost_interval: 2 * HOUR, ..ScheduleRules::default() };
    let schedule = Schedule::of(&boosted(10), 7, &slow_boost, now());
    assert_eq!(schedule.interval, Some(HOUR));
    assert_ineffective(&schedule, &["boost: the interval is already shorter"]);
}

#[test]
fn a_plan_or_boost_that_does_not_count_is_named_unless_another_readers_does_the_same() {
    let followed_by = |followers: &[Follower]| {
        let facts = followers.iter().copied().fold(feed(10, 3), with);
        let mut schedule = schedule(facts);
        schedule.note_uncounted(followers, &facts.audience, &ScheduleRules::default(), now());
        schedule
    };
    let booster = Follower { boosts: true, ..pro() };
    let lapsed = Follower { last_seen: Some(now() - 30 * DAY), ..booster };
    let downgraded = Follower { boosts: true, ..Follower::default() };
    let not_seen = ["boost: that reader was not seen", "plan: that reader was not seen"];
    assert_ineffective(&followed_by(&[lapsed, lapsed]), &not_seen);
    assert_ineffective(&followed_by(&[lapsed, pro()]), &not_seen[..1]);
    assert_ineffective(&followed_by(&[downgraded]), &["boost: that reader's plan may no longer"]);
    assert_ineffective(&followed_by(&[lapsed, downgraded, booster]), &[]);
}

#[test]
fn configured_plans_are_laid_over_the_built_in_ones() {
    let written = r#"{"pro": {"max_interval": "20m"}, "gold": {"boost": true}}"#;
    let plans: Plans = serde_json::from_str(written).unwrap();
    assert_eq!(plans.get("pro"), Some(Plan { max_interval: Some(20 * MINUTE), boost: true }));
    assert_eq!(plans.get("gold"), Some(Plan { max_interval: None, boost: true }));
    assert_eq!(plans.get("free"), Some(Plan::default()));
    assert!(serde_json::from_str::<Plans>(r#"{"pro": {"max_interval": "0s"}}"#).is_err());
}
