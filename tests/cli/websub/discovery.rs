use super::*;

const TOPIC: &str = "https://example.org/topic?a=1&b=2";
const ESCAPED_TOPIC: &str = "https://example.org/topic?a=1&amp;b=2";

/// Follows `/feed` on a site, which is given the hub's URL. Returns the site, the topic that the
/// hub was asked for, and the feed once it is active.
fn subscribe(site: fn(&str, &str) -> Reply) -> (Server, String, Value) {
    let hub = Hub::start();
    let url = hub.url();
    let site = Server::start(move |request| site(&request.target, &url));
    let us = Subscriber::following(&site.url("/feed"));
    let asked = hub.asked(0);
    asked.confirm();
    let feed = us.until("active");
    assert_eq!(hub.0.targets(), ["/hub"]);
    assert_eq!(feed["websub"]["hub"], hub.url());
    (site, asked.field("topic").to_owned(), feed)
}

/// 100
#[test]
fn a_hub_is_found_in_the_headers() {
    let site =
        |_: &str, hub: &str| Reply::xml(atom("", &[])).header("link", link_header(hub, TOPIC));
    assert_eq!(subscribe(site).1, TOPIC);
}

/// 101
#[test]
fn a_hub_is_found_in_the_page_that_leads_to_the_feed() {
    let (site, topic, feed) = subscribe(|path, hub| match path {
        "/feed" => Reply::html(format!(
            "<!doctype html><link rel=alternate type=application/atom+xml href=/atom>{}",
            links(hub, ESCAPED_TOPIC)
        )),
        _ => Reply::xml(atom("", &["first"])),
    });
    assert_eq!((topic.as_str(), &feed["url"]), (TOPIC, &json!(site.url("/atom"))));
}

/// 102 and 200
#[test]
fn a_hub_is_found_in_atom_and_the_polled_url_stays() {
    let (site, topic, feed) = subscribe(|_, hub| Reply::xml(atom(&links(hub, ESCAPED_TOPIC), &[])));
    assert_eq!((topic.as_str(), &feed["url"]), (TOPIC, &json!(site.url("/feed"))));
}

/// 103
#[test]
fn a_hub_is_found_in_rss() {
    let site = |_: &str, hub: &str| {
        let links = links(hub, ESCAPED_TOPIC).replace("<link", "<atom:link");
        Reply::xml(format!(
            r#"<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel>{links}</channel></rss>"#
        ))
    };
    assert_eq!(subscribe(site).1, TOPIC);
}

#[test]
fn a_hub_is_found_in_json_feed() {
    let (_, topic, _) = subscribe(|_, hub| {
        let hubs = [json!({"type": "WebSub", "url": hub})];
        let feed = json!({"version": "https://jsonfeed.org/version/1.1", "hubs": hubs, "feed_url": TOPIC, "items": []});
        Reply::ok("application/feed+json", feed.to_string())
    });
    assert_eq!(topic, TOPIC);
}

/// 104
#[test]
fn headers_win_over_the_document() {
    let site = |_: &str, hub: &str| {
        let document = atom(&links(&format!("{hub}/wrong"), "/wrong"), &[]);
        Reply::xml(document).header("link", link_header(hub, TOPIC))
    };
    assert_eq!(subscribe(site).1, TOPIC);
}

fn redirecting<const STATUS: u16>(path: &str, hub: &str) -> Reply {
    match path {
        "/feed" => Reply::redirect(STATUS, "/new/feed"),
        _ => Reply::xml(atom("", &[])).header("link", link_header(hub, "topic")),
    }
}

/// 201 and 202
#[test]
fn the_topic_is_the_one_named_where_the_redirects_end() {
    let (site, topic, feed) = subscribe(redirecting::<302>);
    assert_eq!((topic, &feed["url"]), (site.url("/new/topic"), &json!(site.url("/feed"))));
    let (site, topic, feed) = subscribe(redirecting::<301>);
    assert_eq!((topic, &feed["url"]), (site.url("/new/topic"), &json!(site.url("/new/feed"))));
}

#[test]
fn without_a_public_url_the_explanation_says_why_the_hub_is_not_used() {
    let hub = Hub::start();
    let publisher = Publisher::naming(&hub.url());
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", &publisher.url()]);
    let mut service = Service::start(&mannerly);
    let feed = service.until(FEED, |feed| !feed["websub"]["hub"].is_null());
    assert_eq!(feed["websub"]["state"], "none");
    assert!(reason_codes(&feed).contains(&"websub_no_public_url"), "{feed}");
    assert!(mannerly.run(&["feeds", "show", "1"]).stdout.contains("--public-url"));
    service.stop();
    assert!(hub.0.requests().is_empty());

    let us = Subscriber::on(mannerly);
    hub.asked(0).confirm();
    us.until("active");
    assert_eq!(publisher.server.requests().len(), 1);
}
