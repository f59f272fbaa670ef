//! A browser whose requests a load balancer spreads over the nodes.

use super::cluster::{Cluster, LONG_LEASE};
use crate::service::{Call, Service};

fn browser(method: &str, node: &Service, path: &str, cookie: &str) -> Call {
    Call::new(method, &node.url(path))
        .header("host", "fetch.example.org")
        .header("accept", "text/html")
        .header("sec-fetch-site", "same-origin")
        .header("cookie", cookie)
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_session_holds_on_every_node_until_it_ends_on_one() {
    let mut cluster = Cluster::empty(&[LONG_LEASE]);
    cluster.add("A");
    cluster.add("B");
    let [a, b] = ["A", "B"].map(|name| &cluster.nodes[name]);
    let link_of_a = a.started["sign_in"].as_str().unwrap().replace(&a.url(""), "");
    let cookie = browser("GET", b, &link_of_a, "").send("").session();

    browser("POST", a, "/sites", &cookie).send("domain=example.org").is(303);
    let page = browser("GET", b, "/sites", &cookie).send("").is(200).body;
    assert!(page.contains("No request goes to example.org"), "{page}");

    browser("POST", a, "/sign-out", &cookie).send("").is(303);
    let answer = browser("GET", b, "/", &cookie).send("").is(303);
    assert_eq!(answer.header("location"), Some("/sign-in"));
}
