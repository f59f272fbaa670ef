//! Real processes on a real PostgreSQL. Each is told apart in a site's log by its bot's name.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use mannerly_testkit::{Postgres, Request, Server, eventually};

use crate::service::Service;
use crate::support::Mannerly;

/// Only a hand-over can move a site within a test.
pub const LONG_LEASE: &str = "nodes.lease = '1h'\n";
pub const SHORT_LEASE: &str = "nodes.lease = '6s'\n";

pub struct Cluster {
    pub nodes: BTreeMap<String, Service>,
    pub mannerly: Mannerly,
    pub postgres: Postgres,
    config: String,
}

impl Cluster {
    /// Three nodes that start together on an empty database, once they have their shares.
    pub fn start(config: &[&str]) -> Self {
        let mut cluster = Self::empty(config);
        cluster.nodes = std::thread::scope(|scope| {
            let cluster = &cluster;
            let starting = ["A", "B", "C"].map(|name| scope.spawn(move || cluster.node(name)));
            starting.map(|thread| thread.join().unwrap()).into()
        });
        cluster.settle();
        cluster
    }

    pub fn empty(config: &[&str]) -> Self {
        let (postgres, config) = (Postgres::start(), config.concat());
        let mannerly = Mannerly::on(postgres.database(), &config);
        Self { nodes: BTreeMap::new(), mannerly, postgres, config }
    }

    fn node(&self, name: &str) -> (String, Service) {
        let file = format!("{name}.toml");
        self.mannerly.write(&file, format!("bot.name = '{name}'\n{}", self.config));
        let mut command = self.mannerly.command(&["serve", "--config", &file]);
        (name.to_owned(), Service::of(&self.mannerly, &mut command))
    }

    pub fn add(&mut self, name: &str) {
        self.nodes.extend([self.node(name)]);
    }

    pub fn any(&self) -> &Service {
        self.nodes.values().next().unwrap()
    }

    /// Waits until the nodes are the only ones, and have all partitions in equal shares.
    pub fn settle(&self) {
        let nodes = self.nodes.len() as u64;
        self.any().until("/v1/nodes", |list| {
            let shares = list["items"].as_array().unwrap().iter();
            let shares: Vec<_> = shares.map(|node| node["partitions"].as_u64().unwrap()).collect();
            shares.len() as u64 == nodes
                && shares.iter().sum::<u64>() == 256
                && shares.iter().all(|&share| share >= 256 / nodes)
        });
    }

    /// Follows `/0`, `/1` and so on of each site.
    pub fn follow(&self, sites: &[Server], feeds: usize) {
        let of_site = |site: &Server| (0..feeds).map(|n| site.url(&format!("/{n}\n"))).collect();
        self.mannerly
            .write("feeds.txt", sites.iter().map(of_site).collect::<Vec<String>>().concat());
        self.mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);
    }
}

pub fn sender(request: &Request) -> String {
    request.header("user-agent").unwrap().split('/').next().unwrap().to_owned()
}

/// The node that is the first to ask the site from now on.
pub fn next_sender(site: &Server) -> String {
    first_sender_after(site, Instant::now())
}

pub fn first_sender_after(site: &Server, time: Instant) -> String {
    eventually("a request", || site.requests().iter().find(|request| request.at > time).map(sender))
}

/// Waits until every site has been asked again.
pub fn all_are_checked(sites: &[Server]) {
    let now = Instant::now();
    sites.iter().for_each(|site| drop(first_sender_after(site, now)));
}

/// A client that keeps its cursor, and asks another node each time.
#[derive(Default)]
pub struct Follower {
    cursor: Option<String>,
    asked: usize,
    posts: BTreeMap<u64, BTreeSet<String>>,
}

impl Follower {
    /// Reads to the end, and fails if a post comes twice.
    pub fn catch_up(&mut self, cluster: &Cluster) {
        loop {
            self.asked += 1;
            let node = cluster.nodes.values().nth(self.asked % cluster.nodes.len()).unwrap();
            let after = self.cursor.iter().map(|cursor| format!("&after={cursor}"));
            let page = node.json(&format!("/v1/entries?limit=200{}", after.collect::<String>()));
            for entry in page["items"].as_array().unwrap() {
                let of_feed = self.posts.entry(entry["feed_id"].as_u64().unwrap()).or_default();
                assert!(of_feed.insert(entry["guid"].as_str().unwrap().to_owned()), "{entry}");
                self.cursor = entry["cursor"].as_str().map(str::to_owned);
            }
            if page["has_more"] == false {
                return;
            }
        }
    }

    /// Asserts that it gets each post that the [growing](super::growing) sites have published by
    /// now, and nothing else.
    pub fn gets_each_post(&mut self, cluster: &Cluster, sites: &[Server], feeds: usize) {
        let hits = |site: &Server| (0..feeds).map(|n| site.hits(&format!("/{n}"))).collect();
        let published = sites.iter().map(hits).collect::<Vec<Vec<_>>>().concat();
        eventually("every post", || {
            self.catch_up(cluster);
            let mut counts = self.posts.values().map(BTreeSet::len).zip(&published);
            let has_all = counts.len() == published.len() && counts.all(|(got, &all)| got >= all);
            has_all.then_some(())
        });
        for (index, posts) in self.posts.values().enumerate() {
            let expected = (1..=posts.len()).map(|number| format!("/{}#{number}", index % feeds));
            assert_eq!(*posts, expected.collect());
        }
    }
}
