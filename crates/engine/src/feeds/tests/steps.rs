//! Work that is too long for one write.

use mannerly_fetch::RunStep;
use mannerly_formats::subscriptions::SubscriptionList;
use mannerly_policy::governor::RequestState;
use mannerly_policy::{HOUR, MINUTE, SECOND};
use mannerly_store::checks::CheckOutcome;
use mannerly_store::entries::{Cursor, listings};
use mannerly_store::events::{self, EventKind};
use mannerly_store::feeds::settings::{self, SharedSetting};
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection, remains, sites};
use mannerly_store::{optouts, readers};
use tokio::time::sleep;

use super::client::Client;
use super::world::{FEED, World, backup_holds, error_code, feed, header, items, numbered};
use crate::events::Event;
use crate::feeds::check::ResponseSource;
use crate::feeds::{FeedChange, Mirror, Which, replan};
use crate::readers::EntryFilter;

const POSTS: usize = 3000;

fn long_list() -> String {
    items(&(0..POSTS).map(|number| format!("p{number} ")).collect::<String>())
}

impl World {
    async fn rows(&self) -> Vec<Feed> {
        let all = self.store().read(|tx| feeds::page(tx, FeedSelection::All, FeedId(0), 100_000));
        all.await.unwrap()
    }

    async fn count_of(&self, reader: &str) -> usize {
        let filter = EntryFilter { reader: Some(reader.to_owned()), ..EntryFilter::default() };
        self.entries.list(filter, Cursor::default(), 10_000).await.unwrap().len()
    }

    /// With no worker, so that it gets no further than this future is polled.
    async fn check_in_this_task(&self) {
        let feed = self.rows().await.remove(0);
        let mut run = self.door().run(&feed.site, self.config().feeds.limits());
        run.push((), RequestState::to(feed.host()));
        let RunStep::Start(_, permit) = run.next().await else { panic!("no permit") };
        let source = ResponseSource::Request(permit);
        self.scheduler.checker.check_guarded(&feed, source, self.now()).await.unwrap();
    }

    /// Runs `work` up to the first commit after which `is_begun` holds, and drops it.
    async fn interrupt(&self, work: impl Future, is_begun: impl AsyncFn() -> bool) {
        let mut work = std::pin::pin!(work);
        let mut commits = self.store().commits();
        while !is_begun().await {
            tokio::select! {
                biased;
                _ = commits.changed() => {}
                _ = &mut work => panic!("it was done in one go"),
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_document_is_one_check_with_each_post_once_and_the_oldest_first() {
    let world = World::following().await;
    let check = world.check_with(&long_list()).await;
    assert_eq!((check.outcome, check.new_entries as usize), (CheckOutcome::Updated, POSTS));
    let expected: Vec<_> = (0..POSTS).rev().map(|number| format!("p{number}")).collect();
    assert_eq!(world.titles().await, expected);
    assert!(world.events(EventKind::EntryCreated).await.iter().all(|event| event.backfill));

    let check = world.check_with(&(items("new") + &long_list())).await;
    assert_eq!((check.new_entries, check.possible_gap), (1, false));
    assert_eq!(world.show(FEED).await.checks.unwrap().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_long_document_that_was_stored_in_part_is_fetched_again_and_reaches_a_late_reader() {
    let mut world = World::following().await;
    world.on(FEED, |request, _| {
        assert_eq!(header(request, "if-none-match"), None);
        feed(&long_list()).header("etag", "\"1\"")
    });
    world.interrupt(world.check_in_this_task(), async || world.rows().await[0].version > 0).await;
    world.engine.restart().await;
    let part = world.stored().await;
    assert!((1..POSTS).contains(&part.len()), "{}", part.len());

    world.follow("late", [FEED]).await;
    world.poll(Which::Due).await;
    assert_eq!(world.stored().await.len(), POSTS);
    // Its cursor was at the end of the log when it subscribed.
    let cursor: Cursor = part.last().unwrap().cursor;
    let of_reader = EntryFilter { reader: Some("late".to_owned()), ..EntryFilter::default() };
    assert_eq!(world.entries.list(of_reader, cursor, 10_000).await.unwrap().len(), POSTS);
}

#[tokio::test(start_paused = true)]
async fn a_long_feed_moves_and_merges_and_each_reader_gets_each_post_once() {
    let [moved, target] = ["https://example.org/moved", "https://example.org/target"];
    let world = World::following().await;
    world.follow("other", [target]).await;
    world.publish("example.org", &long_list());
    world.poll(Which::All).await;

    // The posts are withheld from it until the new URL has listed them.
    let change = FeedChange { url: Some(moved.to_owned()), ..FeedChange::default() };
    world.feeds.edit(FeedId(1).into(), change).await.unwrap();
    world.follow("late", [moved]).await;
    assert_eq!(world.count_of("late").await, 0);
    world.check(moved).await;
    assert_eq!(world.count_of("late").await, POSTS);

    world.redirect(moved, 301, target);
    world.check(moved).await;
    assert_eq!(world.events(EventKind::FeedMerged).await.len(), 1);
    for reader in ["me", "late", "other"] {
        assert_eq!(world.count_of(reader).await, POSTS, "{reader}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_erasure_that_was_cut_short_shows_nothing_and_is_completed_by_the_next_poll() {
    let mut world = World::following().await;
    world.check_with(&(items("for-members") + &long_list())).await;
    let last = world.stored().await.pop().unwrap().id;
    let erasure = world.feeds.erase(FeedId(1).into());
    world.interrupt(erasure, async || world.rows().await.is_empty()).await;
    world.engine.restart().await;
    assert!(world.store().read(remains::exist).await.unwrap());

    assert!(world.stored().await.is_empty());
    assert!(Client::of("me").titles(&world).await.is_empty());
    assert_eq!(error_code(world.entries.get(last).await), "no_such_entry");
    let shown = world.store().read(|tx| {
        let positions = events::scan(tx, Default::default(), &[EventKind::EntryCreated], 10_000)?;
        assert_eq!(positions.found.len(), POSTS + 1);
        Event::read_many(tx, &positions.found)
    });
    assert!(shown.await.unwrap().is_empty());

    world.poll(Which::Due).await;
    assert!(!world.store().read(remains::exist).await.unwrap());
    assert!(!backup_holds(&world, "for-members").await);
}

#[tokio::test(start_paused = true)]
async fn the_removal_of_a_reader_that_was_cut_short_is_completed_by_repeating_it() {
    let world = World::new().await;
    world.follow_privately("member", FEED, true, &[]).await;
    world.publish(FEED, &long_list());
    world.poll(Which::Due).await;
    let is_gone = async || world.readers.get("member").await.is_err();
    world.interrupt(world.readers.remove("member"), is_gone).await;
    assert!(world.store().read(remains::exist).await.unwrap());

    assert_eq!(error_code(world.readers.remove("member").await), "no_such_reader");
    assert!(!world.store().read(remains::exist).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_mirror_that_was_read_before_the_last_write_of_a_document_is_out_of_date_after_it() {
    let world = World::following().await;
    world.check_with(&long_list()).await;
    let url = world.show(FEED).await.mirror_url;
    let edition = async || {
        let token = url.rsplit('/').next().unwrap().to_owned();
        let mirror = world.feeds.mirror(token, |_| true).await.unwrap();
        let Mirror::Unchanged { edition } = mirror else { panic!() };
        edition
    };
    let after = edition().await;
    world.store().write(|tx| listings::set_all(tx, &[(FeedId(1), Vec::new())])).await.unwrap();
    assert_ne!(edition().await, after);
}

#[tokio::test(start_paused = true)]
async fn a_long_list_is_imported_with_each_feed_once_and_the_posts_that_are_stored() {
    const FEEDS: usize = 4 * replan::FEEDS_PER_WRITE;
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.follow("new", numbered("example.org", 3)).await;

    let mut list = SubscriptionList::default();
    list.add(1, FEED);
    numbered("example.org", FEEDS).for_each(|url| list.add(1, &url));
    let import = world.subscriptions.import("new", list, Default::default()).await.unwrap();
    assert_eq!((import.added as usize, import.already_followed), (FEEDS + 1 - 3, 3));
    let subscribers: Vec<_> =
        world.rows().await.iter().map(|feed| feed.facts.audience.subscribers).collect();
    assert_eq!(subscribers, [vec![2], vec![1; FEEDS]].concat());
    assert_eq!(Client::of("new").titles(&world).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn the_removal_of_a_reader_that_was_cut_short_can_be_repeated() {
    let mut world = World::new().await;
    world.follow("me", numbered("example.org", 5 * replan::FEEDS_PER_WRITE)).await;
    let due = async |world: &World| world.rows().await.iter().filter_map(|feed| feed.due).count();
    let before = due(&world).await;
    world.interrupt(world.readers.remove("me"), async || due(&world).await < before).await;
    world.engine.restart().await;
    assert!(due(&world).await > 0);

    world.readers.remove("me").await.unwrap();
    assert_eq!(due(&world).await, 0);
    assert_eq!(error_code(world.readers.get("me").await), "no_such_reader");
}

#[tokio::test(start_paused = true)]
async fn a_recount_goes_on_where_it_was_and_is_undone_if_the_configuration_goes_back() {
    const CHANGED: &str = "schedule.shortest_interval = '40m'";
    let mut world = World::new().await;
    world.follow("me", numbered("example.org", 5 * replan::FEEDS_PER_WRITE)).await;
    let before = world.rows().await;
    let progress = async |world: &World| {
        let stored = world.store().read(|tx| settings::get(tx, SharedSetting::Planning));
        stored.await.unwrap().unwrap().rsplit_once(' ').map(|(_, id)| id.parse::<i64>().unwrap())
    };
    let recount_in_part = async |world: &World| {
        let from = progress(world).await;
        let recount = replan::catch_up(&world.feeds.context);
        world.interrupt(recount, async || progress(world).await != from).await;
        progress(world).await.unwrap()
    };

    world.engine.restart_with(CHANGED).await;
    let first = recount_in_part(&world).await;
    world.engine.restart().await;
    assert!(recount_in_part(&world).await > first);
    assert!(world.rows().await != before);

    world.engine.restart_with("").await;
    replan::catch_up(&world.feeds.context).await.unwrap();
    assert!(world.rows().await == before);
}

#[tokio::test(start_paused = true)]
async fn a_new_plan_that_was_cut_short_reaches_all_feeds_after_a_restart() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    let cut_short = world.store().write(|tx| {
        let reader = readers::named(tx, "me")?.unwrap();
        readers::save(tx, &readers::Reader { plan: "pro".to_owned(), unsettled: true, ..reader })
    });
    cut_short.await.unwrap();
    let serving = world.serve();
    sleep(HOUR + MINUTE).await;
    assert_eq!(world.requests(FEED).len(), 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_refresh_goes_ahead_of_the_sites_that_are_due() {
    let world = World::new().await;
    world.follow("me", (0..1000).map(|number| format!("https://site{number}.org/feed"))).await;
    sleep(SECOND).await;
    world.follow("me", [FEED]).await;
    world.scheduler.await_check(FEED.parse().unwrap(), SECOND).await.unwrap();

    let serving = world.serve();
    sleep(SECOND).await;
    let place = world.log().iter().position(|(_, url)| url == FEED).unwrap();
    assert!(place < 500, "{place}");
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_changes_again_during_its_recount_stays_unsettled() {
    let world = World::following().await;
    let unsettled = world.store().write(|tx| {
        let first = readers::Reader { unsettled: true, ..readers::named(tx, "me")?.unwrap() };
        let second = readers::Reader { plan: "pro".to_owned(), ..first.clone() };
        readers::save(tx, &second)?;
        readers::settle(tx, &first)?;
        let after_the_first = readers::unsettled(tx)?.len();
        readers::settle(tx, &second)?;
        Ok((after_the_first, readers::unsettled(tx)?.len()))
    });
    assert_eq!(unsettled.await.unwrap(), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn the_removal_of_an_opt_out_that_was_cut_short_is_completed_by_the_service() {
    let mut world = World::following().await;
    world.optouts.add("example.org").await.unwrap();
    world.poll(Which::Due).await;
    world.store().write(|tx| optouts::remove(tx, "example.org")).await.unwrap();
    world.engine.restart().await;
    let serving = world.serve();
    sleep(HOUR).await;
    assert!(!world.log().is_empty());
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_request_for_all_checks_passes_over_the_feeds_checked_since_its_first_step() {
    let world = World::following().await;
    let (asked, site) = (world.now(), ["example.org".parse().unwrap()]);
    sleep(SECOND).await;
    world.check_with(&items("a")).await;
    let step = world.store().write(move |tx| sites::request_checks(tx, &site, asked, 1));
    assert_eq!(step.await.unwrap(), []);
    assert_eq!(world.poll(Which::Due).await.checks.checks(), 0);
}
