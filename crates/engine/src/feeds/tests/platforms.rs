//! A setting on a platform's suffix, which makes one site of its subdomains.

use mannerly_policy::{HOUR, MINUTE, SECOND, Time};
use tokio::time::sleep;

use super::world::{Serving, World, feed, items, refusal};
use crate::feeds::Which;
use crate::sites::SiteChange;
use crate::{Engine, Error};

const BLOGS: [&str; 3] = ["ann.blogspot.com", "bob.blogspot.com", "cy.blogspot.com"];

async fn following_blogs() -> World {
    let world = World::new().await;
    for blog in BLOGS {
        world.publish(blog, &items("a"));
    }
    world.set("me", "pro", None).await;
    world.follow("me", BLOGS).await;
    world
}

async fn set_rate(engine: &Engine, site: &str, rate: Option<&str>) -> crate::Result<()> {
    let max_rate = Some(rate.map(|rate| rate.parse().unwrap()));
    let change = SiteChange { max_rate, connections: None };
    engine.sites.set(&site.parse().unwrap(), change).await.map(drop)
}

/// Each site, with how many feeds it has due.
async fn listed(engine: &Engine) -> Vec<String> {
    let sites = engine.sites.list(None, 9).await.unwrap();
    sites.iter().map(|report| format!("{} {}", report.site, report.due)).collect()
}

/// The seconds between the requests since `start`.
fn gaps(world: &World, start: Time) -> Vec<u64> {
    let mut times = world.requests("https://");
    times.retain(|&at| at >= start);
    times.windows(2).map(|pair| pair[1].since(pair[0]).as_secs_f64().round() as u64).collect()
}

#[tokio::test(start_paused = true)]
async fn stored_feeds_move_to_the_platform_and_back() {
    let world = following_blogs().await;
    let apart = BLOGS.map(|blog| format!("{blog} 1"));
    assert_eq!(listed(&world).await, apart);

    set_rate(&world, "blogspot.com", Some("1/min")).await.unwrap();
    assert_eq!(listed(&world).await, ["blogspot.com 3"]);
    let start = world.now();
    assert_eq!(world.poll(Which::Due).await.checks.updated, 3);
    assert_eq!(gaps(&world, start), [60, 60]);

    sleep(2 * HOUR).await;
    set_rate(&world, "blogspot.com", None).await.unwrap();
    assert_eq!(listed(&world).await, apart);
    let start = world.now();
    assert_eq!(world.poll(Which::Due).await.checks.unchanged, 3);
    assert_eq!(gaps(&world, start), [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn the_configuration_gathers_them_too() {
    for (config, site) in [
        ("[sites.'blogspot.com']\nmax_rate = '1/min'", "blogspot.com"),
        ("[sites.'blogger.com']\nmax_rate = '1/min'\ndomains = ['blogspot.com']", "blogger.com"),
    ] {
        let mut world = following_blogs().await;
        world.engine.restart_with(config).await;
        let start = world.now();
        assert_eq!(world.poll(Which::Due).await.checks.updated, 3);
        assert_eq!(gaps(&world, start), [60, 60]);
        assert_eq!(listed(&world).await, [format!("{site} 0")]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_service_follows_what_another_process_sets_and_clears() {
    let world = following_blogs().await;
    let (other, serving) = (world.engine.another().await, Serving::start(&world, SECOND));
    for (rate, expected) in [(Some("1/min"), [60, 60]), (None, [0, 0])] {
        sleep(10 * MINUTE).await;
        let start = world.now();
        set_rate(&other, "blogspot.com", rate).await.unwrap();
        for blog in BLOGS {
            other.subscriptions.set_boost("me", blog.parse().unwrap(), true).await.unwrap();
        }
        sleep(5 * MINUTE).await;
        assert_eq!(gaps(&world, start), expected);
        for blog in BLOGS {
            other.subscriptions.set_boost("me", blog.parse().unwrap(), false).await.unwrap();
        }
    }
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn the_service_moves_the_feeds_that_a_killed_command_left_behind() {
    let world = following_blogs().await;
    let serving = world.serve();
    sleep(MINUTE).await;
    let platform = "blogspot.com".parse().unwrap();
    let only_the_setting = world.store().write(move |tx| {
        mannerly_store::sites::change_settings(tx, &platform, |set| set.connections = Some(1))
    });
    only_the_setting.await.unwrap();
    world.sites.sync.catch_up().await.unwrap();
    sleep(MINUTE).await;
    serving.stop().await;
    sleep(2 * HOUR).await;
    assert_eq!(listed(&world).await, ["blogspot.com 3"]);
}

#[tokio::test(start_paused = true)]
async fn a_hosts_pause_holds_when_it_joins_or_leaves_the_platform() {
    for [before, after] in [[None, Some("5/s")], [Some("5/s"), None]] {
        let mut world = following_blogs().await;
        set_rate(&world, "blogspot.com", before).await.unwrap();
        let mut first = Some(refusal(36_000));
        world.on(BLOGS[0], move |_, _| first.take().unwrap_or_else(|| feed("")));
        world.check(BLOGS[0]).await;
        set_rate(&world, "blogspot.com", after).await.unwrap();
        for _ in 0..2 {
            sleep(4 * HOUR).await;
            world.poll(Which::All).await;
            assert_eq!(world.requests("https://ann.").len(), 1);
            world.engine.restart().await;
        }
        assert_eq!(world.requests("https://bob.").len(), 2);
        sleep(2 * HOUR).await;
        world.poll(Which::All).await;
        assert_eq!(world.requests("https://ann.").len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn the_list_of_sites_reaches_past_any_number_of_grouped_names() {
    let world = World::new().await;
    world.follow("me", (0..1200).map(|number| format!("m{number}.github.io"))).await;
    world.follow("me", ["z.example"]).await;
    set_rate(&world, "github.io", Some("5/s")).await.unwrap();
    assert_eq!(listed(&world).await, ["github.io 1200", "z.example 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_registrys_suffix_takes_no_setting_but_can_be_cleared() {
    let world = World::new().await;
    let refused = set_rate(&world, "co.uk", Some("5/s")).await;
    assert!(matches!(refused, Err(Error::Invalid(note)) if note.code == "registry_suffix"));
    set_rate(&world, "co.uk", None).await.unwrap();
}
