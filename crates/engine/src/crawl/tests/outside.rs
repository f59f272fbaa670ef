//! Outside sites: their manners, and how long they may hold a crawl up.

use http::header::COOKIE;

use super::*;

/// Each of these is a site of its own.
fn outside(host: &str, path: &str) -> String {
    format!("https://{host}.example{path}")
}

fn host_of(request: &Request) -> String {
    request.url.host_str().unwrap().to_owned()
}

#[tokio::test(start_paused = true)]
async fn two_hundred_hosts_take_as_long_as_the_slowest() {
    let audit = Audit::with("", |url, request| {
        let host = host_of(request);
        Some(match &host[..4] {
            _ if url == "/" => links((0..50).flat_map(|number| {
                ["fine", "dead", "hung", "busy"]
                    .map(|kind| outside(&format!("{kind}{number}"), "/a"))
            })),
            "fine" => text("").after(SECOND),
            "dead" => Reply::failure(Error::ConnectionRefused { host, port: 443 }),
            "hung" => {
                Reply::failure(Error::Timeout { host, limit: 30 * SECOND }).after(30 * SECOND)
            }
            "busy" => Reply::status(429),
            _ => return None,
        })
    })
    .await;
    let crawl = audit.crawl().await;

    let findings = audit.findings(&crawl).await;
    let count = |start: &str| findings.iter().filter(|line| line.starts_with(start)).count();
    let starts = [
        "broken_outside_link / https://dead",
        "unverified / https://hung",
        "unverified / https://busy",
    ];
    assert_eq!((starts.map(count), findings.len()), ([50; 3], 150));
    let unchecked = [(Unchecked::RateLimited, 50), (Unchecked::TimedOut, 50)];
    assert_eq!((crawl.coverage.checked, &crawl.coverage.unchecked), (101, &unchecked.into()));
    assert!(crawl.seconds < 100.0, "{}", crawl.seconds);
    assert_eq!((crawl.state, crawl.refusals, crawl.incomplete), (CrawlState::Finished, 0, false));
}

#[tokio::test(start_paused = true)]
async fn a_slow_site_holds_the_crawl_for_five_minutes_and_a_resumption_goes_on() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links((0..8).map(|page| outside("slow", &format!("/{page}"))))),
        "https://slow.example/robots.txt" => Some(text("User-agent: *\nCrawl-delay: 50")),
        url => url.starts_with("https://slow").then(|| text("")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert!((250.0..300.0).contains(&crawl.seconds), "{}", crawl.seconds);
    assert_eq!((crawl.state, crawl.findings.error), (CrawlState::Finished, 0));
    assert!((2..=3).contains(&crawl.findings.unknown), "{:?}", crawl.findings);

    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.findings.unknown, crawl.coverage.checked), (0, 9));
    assert_eq!(audit.hits("https://slow.example/0"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_site_that_asks_for_an_hour_is_not_asked_again() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links([outside("busy", "/a"), outside("busy", "/b")])),
        url => url
            .starts_with("https://busy")
            .then(|| Reply::status(429).header("retry-after", "3600")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.findings.error, crawl.findings.unknown), (0, 2));
    assert_eq!(audit.requested().iter().filter(|url| url.contains("busy")).count(), 1);
    assert!(crawl.seconds < 5.0, "{}", crawl.seconds);
}

#[tokio::test(start_paused = true)]
async fn no_host_is_dead_while_none_answers() {
    let audit = Audit::with("", |url, request| match url {
        "/" => Some(links([outside("one", "/"), outside("two", "/")])),
        url if url.starts_with('/') => None,
        _ => Some(Reply::failure(Error::NoSuchHost { host: host_of(request) })),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.findings.error, crawl.findings.unknown), (0, 2));
}

#[tokio::test(start_paused = true)]
async fn a_site_that_goes_silent_after_answering_is_not_called_broken() {
    let mut answers = 0;
    let audit = Audit::with("", move |url, request| match url {
        "/" => Some(links((0..40).map(|page| outside("strict", &format!("/{page}"))))),
        url if url.starts_with('/') => None,
        _ if answers >= 10 => {
            Some(Reply::failure(Error::ConnectionRefused { host: host_of(request), port: 443 }))
        }
        _ => {
            answers += 1;
            Some(text(""))
        }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.state, crawl.findings.error), (CrawlState::Finished, 0));
    assert_eq!(crawl.findings.unknown, 31);
}

#[tokio::test(start_paused = true)]
async fn the_crawls_credentials_and_its_leave_to_ignore_robots_stay_at_home() {
    let audit = Audit::with("", |url, request| {
        assert_eq!(request.credentials.is_some(), url.starts_with('/'), "{url}");
        match url {
            "/" => Some(links([outside("other", "/open"), outside("other", "/private")])),
            "https://other.example/robots.txt" => Some(text("User-agent: *\nDisallow: /private")),
            "https://other.example/open" => Some(links(["/further"])),
            _ => None,
        }
    })
    .await;
    let crawl = audit.crawl_with(json!({"header": "X-Key: secret", "ignore_robots": true})).await;
    assert_eq!(audit.findings(&crawl).await, ["unverified / https://other.example/private"]);
    let hits = ["/open", "/private", "/further"].map(|path| audit.hits(&outside("other", path)));
    assert_eq!(hits, [1, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn coming_back_with_a_cookie_is_no_loop_and_coming_back_without_is() {
    let audit = Audit::with("", |url, request| match url {
        "/" => Some(links([outside("news", "/story"), outside("news", "/round")])),
        "https://news.example/story" if request.headers.contains_key(COOKIE) => Some(text("")),
        "https://news.example/story" => {
            Some(redirect("https://consent.example/").header("set-cookie", "seen=1"))
        }
        "https://consent.example/" => Some(redirect("https://news.example/story")),
        "https://news.example/round" => Some(redirect("/about")),
        "https://news.example/about" => Some(redirect("/round")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(audit.findings(&crawl).await, ["broken_outside_link / https://news.example/round"]);
}

#[tokio::test(start_paused = true)]
async fn redirects_without_end_are_given_up() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links([outside("maze", "/0")])),
        url => {
            let step: u32 = url.strip_prefix("https://maze.example/")?.parse().ok()?;
            Some(redirect(&format!("/{}", step + 1)))
        }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(audit.findings(&crawl).await, ["unverified / https://maze.example/0"]);
    assert!(audit.requested().len() < 50);
}

#[tokio::test(start_paused = true)]
async fn more_sites_than_are_checked_at_once_all_get_their_turn() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links((0..1100).map(|site| outside(&format!("s{site}"), "/")))),
        _ => None,
    })
    .await;
    assert_eq!(audit.crawl().await.findings.error, 1100);
}

#[tokio::test(start_paused = true)]
async fn dead_hosts_of_a_domain_do_not_hide_one_that_lives() {
    let audit = Audit::with("", |url, request| match url {
        "/" => {
            let dead = (0..8).map(|host| outside(&format!("old{host}.big"), "/"));
            Some(links(dead.chain([outside("other", "/ok"), "/later".to_owned()])))
        }
        "/later" => {
            Some(links(["/ok", "/gone"].map(|path| outside("big", path))).after(20 * SECOND))
        }
        url if url.contains("//old") => {
            Some(Reply::failure(Error::ConnectionRefused { host: host_of(request), port: 443 }))
        }
        url => url.ends_with("/ok").then(|| text("")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.findings.error, crawl.findings.unknown), (9, 0), "{:?}", audit.log.lock());
}

#[tokio::test(start_paused = true)]
async fn a_robots_txt_that_redirects_to_a_dead_host_breaks_no_link() {
    let audit = Audit::with("", |url, request| match url {
        "/" => Some(links([outside("other", "/a"), outside("fine", "/ok")])),
        "https://other.example/robots.txt" => Some(redirect("https://dead.example/robots.txt")),
        "https://dead.example/robots.txt" => {
            Some(Reply::failure(Error::NoSuchHost { host: host_of(request) }))
        }
        url => url.ends_with("/ok").then(|| text("")),
    })
    .await;
    assert_eq!(
        audit.findings(&audit.crawl().await).await,
        ["unverified / https://other.example/a"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_ignored_parameter_stays_in_an_outside_url() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links([outside("other", "/item?id=5")])),
        url => url.ends_with("?id=5").then(|| text("")),
    })
    .await;
    assert_eq!(audit.crawl_with(json!({"ignore_param": "id"})).await.findings.error, 0);
}

#[tokio::test(start_paused = true)]
async fn redirects_back_to_the_site_do_not_lengthen_the_wait() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links((0..50).map(|link| outside("short", &format!("/{link}"))))),
        "https://short.example/robots.txt" => Some(text("User-agent: *\nCrawl-delay: 10")),
        url if url.starts_with("/?from=") => Some(text("")),
        url => {
            Some(redirect(&format!("{HOME}/?from={}", url.strip_prefix("https://short.example/")?)))
        }
    })
    .await;
    let crawl = audit.crawl().await;
    assert!((250.0..300.0).contains(&crawl.seconds), "{}", crawl.seconds);
}
