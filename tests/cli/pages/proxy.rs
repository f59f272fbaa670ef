//! The pages behind nginx, which ends TLS.

use std::process::Command;

use mannerly_testkit::{Certificate, Nginx, Reply, Server};
use serde_json::json;

use super::browser::run_walk;
use crate::service::Service;
use crate::support::{Mannerly, Run};

fn proxy_for(service: &Service) -> Nginx {
    let server = format!(
        "location / {{
             proxy_pass {};
             proxy_set_header Host $http_host;
             proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
             proxy_set_header X-Forwarded-Proto $scheme;
         }}",
        service.url("")
    );
    Nginx::with_tls(Certificate::for_host, &server)
}

#[test]
#[ignore = "needs nginx, Chromium and Playwright; run scripts/test"]
fn the_cookie_is_secure_and_forms_work() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let proxy = proxy_for(&service);
    let link = service.started["sign_in"].as_str().unwrap();
    let given = json!({"sign_in": link.replace(&service.url(""), &proxy.url(""))});
    run_walk("service_walks.py", "behind_tls", &given);
}

#[test]
#[ignore = "needs nginx and curl; run scripts/test"]
fn the_validator_limits_each_client_whatever_address_it_claims() {
    let mannerly = Mannerly::with_config("[validator]\nper_minute = 1\nproxies = ['127.0.0.1/32']");
    let service = Service::start(&mannerly);
    let proxy = proxy_for(&service);
    let blog = Server::start(|_| Reply::xml("<rss><channel></channel></rss>"));
    let url = proxy.url(&format!("/validator?url={}", blog.url("/")));
    let status = |client: &str, claim: &str| {
        let mut curl = Command::new("curl");
        curl.args(["--insecure", "--silent", "--noproxy", "*", "--output", "/dev/null"]);
        curl.args(["--write-out", "%{http_code}", "--interface", client, &url]);
        Run::of(curl.args(["--header", &format!("X-Forwarded-For: {claim}")])).exits(0).stdout
    };
    assert_eq!(status("127.0.0.2", "203.0.113.1"), "200");
    assert_eq!(status("127.0.0.2", "203.0.113.2"), "429");
    assert_eq!(status("127.0.0.3", "203.0.113.1"), "200");
}
