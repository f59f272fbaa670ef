//! Nodes at work together, judged by the logs of their sites.

use std::collections::BTreeSet;
use std::time::Duration;

use mannerly_testkit::{Reply, Server, eventually};
use serde_json::json;

use super::cluster::{Cluster, LONG_LEASE, all_are_checked, next_sender, sender};
use super::{growing, rss, site};
use crate::service::{Call, EVERY_SECOND, Service};

const LATENCY: Duration = Duration::from_millis(100);

fn most_at_once(site: &Server) -> usize {
    site.requests().iter().map(|request| request.concurrent).max().unwrap()
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn each_feed_is_fetched_once_within_its_sites_limit_while_nodes_join() {
    let mut cluster = Cluster::empty(&[LONG_LEASE, "feeds.connections = 2"]);
    let slow = |number| site(number, |_| Reply::xml(rss(["a"])).after(5 * LATENCY));
    let sites: Vec<_> = (1..=12).map(slow).collect();
    cluster.follow(&sites, 50);
    cluster.add("A");
    all_are_checked(&sites);
    cluster.add("B");
    cluster.add("C");
    cluster.settle();
    cluster.any().until("/v1/entries?limit=1000", |page| page["items"][599].is_object());

    let mut senders = BTreeSet::new();
    for site in &sites {
        let targets = site.targets();
        assert_eq!((targets.len(), BTreeSet::from_iter(&targets).len()), (50, 50));
        assert!(most_at_once(site) <= 2);
        senders.extend(site.requests().iter().map(sender));
    }
    assert!(senders.len() > 1, "no site changed hands");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_node_that_stops_hands_over_its_sites_with_their_pauses() {
    let mut cluster = Cluster::start(&[LONG_LEASE, EVERY_SECOND, "feeds.connections = 1"]);
    let refusing = [site(1, |_| Reply::status(429).header("retry-after", "200"))];
    let sites: Vec<_> = (2..=12).map(|number| site(number, growing())).collect();
    cluster.follow(&refusing, 3);
    cluster.follow(&sites, 1);
    let owner = eventually("the refusal", || refusing[0].requests().first().map(sender));

    assert!(cluster.nodes.remove(&owner).unwrap().stop().success());
    cluster.settle();
    all_are_checked(&sites);
    all_are_checked(&sites);
    assert_eq!(refusing[0].requests().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn any_node_takes_a_request_and_the_sites_own_node_fetches() {
    let cluster = Cluster::start(&[LONG_LEASE]);
    let sites = [site(1, growing())];
    cluster.follow(&sites, 1);
    cluster.any().until("/v1/entries", |page| page["items"][0].is_object());

    for node in cluster.nodes.values() {
        node.post("/v1/feeds/1/refresh", json!({})).is(200);
    }
    assert_eq!(sites[0].hits("/0"), 4);
    assert_eq!(sites[0].requests().iter().map(sender).collect::<BTreeSet<_>>().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn redirects_into_another_nodes_site_go_one_at_a_time() {
    let cluster = Cluster::start(&[LONG_LEASE]);
    let target = [site(1, |_| Reply::xml(rss(["a"])).after(LATENCY))];
    cluster.follow(&target, 1);
    let owner = eventually("the first check", || target[0].requests().first().map(sender));
    cluster.any().until("/v1/entries", |page| page["items"][0].is_object());

    let probes: Vec<_> = (2..=12).map(|number| (number, site(number, growing()))).collect();
    let foreign = probes.iter().find(|(_, probe)| {
        cluster.follow(std::slice::from_ref(probe), 1);
        eventually("a check", || probe.requests().first().map(sender)) != owner
    });
    let elsewhere = target[0].url("/moved");
    let source = [site(foreign.unwrap().0, move |_| Reply::redirect(302, &elsewhere))];
    cluster.follow(&source, 12);
    eventually("the redirects", || (target[0].hits("/moved") == 12).then_some(()));
    assert_eq!(most_at_once(&target[0]), 1);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_crawl_moves_to_the_next_owner_and_goes_on() {
    let mut cluster = Cluster::start(&[LONG_LEASE]);
    let pages = site(1, |request| match request.target[1..].parse::<u32>() {
        Ok(number) => Reply::html(format!("<a href=/{}>", 60.min(number + 1))).after(LATENCY),
        Err(_) => Reply::status(404),
    });
    cluster.any().post("/v1/crawls", json!({"url": pages.url("/1")}));
    eventually("some pages", || (pages.hits("/5") > 0).then_some(()));
    let owner = sender(&pages.requests()[0]);

    assert!(cluster.nodes.remove(&owner).unwrap().stop().success());
    assert_ne!(next_sender(&pages), owner);
    let crawl = cluster.any().until("/v1/crawls/1", |crawl| crawl["state"] == "finished");
    assert_eq!(crawl["pages"]["ok"], 60);
    let again = (1..=60).filter(|number| pages.hits(&format!("/{number}")) > 1);
    assert!(again.count() <= 1, "more than the page in flight was fetched again");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn one_node_at_a_time_sends_the_webhooks() {
    let mut cluster = Cluster::start(&[LONG_LEASE]);
    let receiver = Server::start(|_| Reply::status(204));
    let hook = json!({"url": receiver.url("/"), "types": ["entry.created"]});
    cluster.any().post("/v1/webhooks", hook).is(201);
    let sites: Vec<_> = (1..=12).map(|number| site(number, growing())).collect();
    cluster.follow(&sites, 1);
    let delivered = |count| (receiver.requests().len() >= count).then_some(());
    eventually("the first posts", || delivered(12));

    let senior = sender(&receiver.requests()[0]);
    assert!(cluster.nodes.remove(&senior).unwrap().stop().success());
    cluster.follow(&sites, 2);
    eventually("the next posts", || delivered(24));
    let id = |request: &mannerly_testkit::Request| request.header("webhook-id").map(str::to_owned);
    assert_eq!(receiver.requests().iter().map(id).collect::<BTreeSet<_>>().len(), 24);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_token_and_its_session_start_and_end_on_every_node_at_once() {
    let cluster = Cluster::start(&[]);
    let token = cluster.mannerly.create_token(&["backend"]);
    // As behind a load balancer: the cookie's name goes by the Host.
    let visit = |node: &Service, method, path| {
        Call::new(method, &node.url(path)).header("host", "fetch.example")
    };
    let session = visit(cluster.any(), "POST", "/sign-in").send(format!("token={token}")).session();
    let all_answer = |status| {
        for node in cluster.nodes.values() {
            node.call_with(&token, "GET", "/v1/feeds").send("").is(status);
            visit(node, "GET", "/feeds").header("cookie", &session).send("").is(status);
        }
    };
    all_answer(200);
    cluster.mannerly.json(&["tokens", "revoke", "backend"]);
    all_answer(401);
}
