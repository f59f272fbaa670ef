//! Nodes that die or freeze, and a database that goes away. No post is lost or doubled.

use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use mannerly_testkit::{Reply, Server, eventually};
use rustix::process::Signal;

use super::cluster::{Cluster, Follower, SHORT_LEASE, all_are_checked, next_sender, sender};
use super::{growing, rss, site};
use crate::service::EVERY_SECOND;

const FEEDS: usize = 2;

fn busy_cluster(site: impl Fn(u16) -> Server) -> (Cluster, Vec<Server>, Follower) {
    let cluster = Cluster::start(&[SHORT_LEASE, EVERY_SECOND, "feeds.connections = 1"]);
    let sites: Vec<_> = (1..=12).map(site).collect();
    cluster.follow(&sites, FEEDS);
    let mut follower = Follower::default();
    follower.gets_each_post(&cluster, &sites, FEEDS);
    (cluster, sites, follower)
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn the_sites_of_a_killed_node_go_to_the_others() {
    let (mut cluster, sites, mut follower) = busy_cluster(|number| site(number, growing()));
    drop(cluster.nodes.remove(&next_sender(&sites[0])));
    follower.catch_up(&cluster);

    cluster.settle();
    all_are_checked(&sites);
    follower.gets_each_post(&cluster, &sites, FEEDS);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_node_that_thaws_after_its_lease_neither_asks_nor_writes() {
    let hold = Arc::new(RwLock::new(()));
    let holding = |number| {
        let (hold, mut feeds) = (hold.clone(), growing());
        site(number, move |request| {
            let (usual, is_held) = (feeds(request), hold.try_read().is_err());
            drop(hold.read());
            // The frozen node gets this post, which must never be seen.
            if is_held && number == 1 { Reply::xml(rss(["late"])) } else { usual }
        })
    };
    let (mut cluster, sites, mut follower) = busy_cluster(holding);

    // While each site keeps its one request waiting, none is half sent, to arrive after the thaw.
    let held = hold.write().unwrap();
    all_are_checked(&sites);
    let name = sender(sites[0].requests().last().unwrap());
    let mut frozen = cluster.nodes.remove(&name).unwrap();
    frozen.daemon.freeze();
    drop(held);
    cluster.settle();
    all_are_checked(&sites);

    let thawed = Instant::now();
    frozen.daemon.signal(Signal::CONT);
    cluster.nodes.insert(name.clone(), frozen);
    cluster.settle();
    let first_request = eventually("the node to work again", || {
        let all = sites.iter().flat_map(Server::requests);
        all.filter(|it| it.at > thawed && sender(it) == name).map(|it| it.at).min()
    });
    // A new lease on a site takes several renewals; old work would have gone on at once.
    assert!(first_request - thawed > Duration::from_secs(1));
    follower.gets_each_post(&cluster, &sites, FEEDS);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn the_nodes_wait_for_a_database_that_restarts_and_go_on() {
    let (mut cluster, sites, mut follower) = busy_cluster(|number| site(number, growing()));
    let scraper = cluster.mannerly.create_token(&["prometheus", "--read-only"]);
    for node in cluster.nodes.values() {
        node.call_with(&scraper, "GET", "/metrics").send("").is(200);
    }
    cluster.postgres.stop();
    for node in cluster.nodes.values() {
        node.get("/healthz").refuses(503, "database");
        node.get("/v1/entries").is(503);
        let metrics = node.call_with(&scraper, "GET", "/metrics").send("").is(200);
        assert!(metrics.body.contains("\nmannerly_database_up 0\n"));
        node.call_with("unknown", "GET", "/metrics").send("").is(503);
        eventually("the node to notice", || node.log().contains("job failed").then_some(()));
    }

    cluster.postgres.resume();
    for node in cluster.nodes.values() {
        eventually("health", || (node.get("/healthz").status == 200).then_some(()));
        assert!(!node.log().contains(mannerly_testkit::Postgres::PASSWORD));
    }
    cluster.settle();
    all_are_checked(&sites);
    follower.gets_each_post(&cluster, &sites, FEEDS);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_cursor_skips_no_post_while_three_nodes_have_commits_in_flight() {
    let (cluster, sites, mut follower) = busy_cluster(|number| site(number, growing()));
    cluster.mannerly.database.sql(
        "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_sleep(NEW.id % 4 * 0.02); RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER slow_commits AFTER INSERT ON entries
             DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()",
    );
    for _ in 0..4 {
        all_are_checked(&sites);
        follower.gets_each_post(&cluster, &sites, FEEDS);
    }
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn while_other_writes_hang_the_leases_hold_and_checks_go_on_and_health_says_so() {
    let (cluster, sites, mut follower) = busy_cluster(|number| site(number, growing()));
    let ids =
        || Vec::from_iter(cluster.any().items("/v1/nodes").iter().map(|node| node["id"].clone()));
    let before = ids();
    let database = &cluster.mannerly.database;
    let lock = database.hold("SELECT pg_advisory_xact_lock(hashtext('public'), 0)");
    std::thread::scope(|scope| {
        let node = cluster.any();
        let waiting = scope.spawn(|| node.put("/v1/readers/new", serde_json::json!({})));
        // By now more than a lease has passed.
        let unwell =
            eventually("bad health", || Some(node.get("/healthz")).filter(|it| it.status != 200));
        unwell.refuses(503, "write");
        all_are_checked(&sites);
        drop(lock);
        waiting.join().unwrap();
    });
    cluster.any().get("/healthz").is(200);
    follower.gets_each_post(&cluster, &sites, FEEDS);
    assert_eq!(ids(), before);
}
