//! Sets the scene for the walks of `service_walks.py`.

use std::time::Duration;

use mannerly_testkit::{Reply, Server};
use serde_json::json;

use super::browser::walk_through;
use crate::service::Service;
use crate::support::Mannerly;

fn walk(name: &str, service: &Service) {
    walk_through(service, "service_walks.py", name, json!({"service": service.daemon.id()}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_live_page_says_when_contact_is_lost() {
    let site = Server::start(|_| Reply::html("").endless(" ", Duration::from_secs(1)));
    let mannerly = Mannerly::with_config("limits.total_timeout = '1h'");
    let service = Service::start(&mannerly);
    service.post("/v1/crawls", json!({"url": site.url("/")})).is(202);
    walk("contact", &service);
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn signing_in_again_leads_back_to_the_page() {
    let mannerly = Mannerly::new();
    walk("signed_out", &Service::start(&mannerly));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_suffix_is_asked_about_and_a_site_without_an_open_host_is_opted_out() {
    let site = Server::start(|_| Reply::xml("<rss><channel></channel></rss>"));
    let mannerly = Mannerly::new();
    for host in ["www.shop.localhost", "blog.shop.localhost"] {
        mannerly.json(&["feeds", "add", &site.url("/").replace("127.0.0.1", host)]);
    }
    walk("opt_outs", &Service::start(&mannerly));
}
