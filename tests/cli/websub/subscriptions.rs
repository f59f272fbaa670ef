use std::net::Ipv4Addr;

use super::*;

#[test]
fn a_verified_subscription_makes_checks_a_fallback() {
    let hub = Hub::start();
    let publisher = Publisher::naming(&hub.url());
    let us = Subscriber::following(&publisher.url());
    let asked = hub.asked(0);
    assert_eq!((asked.field("mode"), asked.field("lease_seconds")), ("subscribe", "864000"));
    assert!(!reason_codes(&us.until("pending")).contains(&"websub"));

    asked.confirm();
    let feed = us.mannerly.json(&["feeds", "show", "1"]);
    assert_eq!(feed["websub"]["state"], "active");
    assert_eq!(feed["schedule"]["interval_seconds"], 18 * 3600);
    let shown = us.mannerly.run(&["feeds", "show", "1"]).stdout;
    for fact in ["active", &hub.url(), feed["websub"]["expires"].as_str().unwrap()] {
        assert!(shown.contains(fact), "{fact} is not in {shown}");
    }
    let token = asked.field("callback").rsplit('/').next().unwrap();
    for credential in [token, asked.field("secret")] {
        assert!(!format!("{feed}{}", us.service.log()).contains(credential));
    }
}

#[test]
fn each_subscription_has_its_own_callback_and_secret() {
    let Subscribed { us, publisher, hub, asked } = Subscribed::start();
    us.follow(&publisher.server.url("/another"));
    for field in ["callback", "secret"] {
        assert_ne!(hub.asked(1).field(field), asked.field(field));
    }
    assert!((32..200).contains(&asked.field("secret").len()));
}

#[test]
fn a_hub_may_verify_before_it_answers() {
    let hub = Hub(Server::start(|request| {
        Asked::of(request).confirm();
        Reply::status(202)
    }));
    let publisher = Publisher::naming(&hub.url());
    let us = Subscriber::following(&publisher.url());
    us.until("active");
    // A hub's requests go out in turn, so the first one's answer is dealt with by the second.
    us.follow(&publisher.server.url("/another"));
    hub.asked(1);
    assert_eq!(us.service.json(FEED)["websub"]["state"], "active");
}

/// 203 and 204
#[test]
fn a_hub_that_redirects_gets_the_same_request_at_its_new_address() {
    let hub = Hub(Server::start(|request| match request.target.as_str() {
        "/hub" => Reply::redirect(307, "/second"),
        "/second" => Reply::redirect(308, "/third"),
        "/third" => Reply::redirect(302, "/fourth"),
        "/fourth" => Reply::redirect(301, "/last"),
        _ => Reply::status(202),
    }));
    let publisher = Publisher::naming(&hub.url());
    let us = Subscriber::following(&publisher.url());
    hub.asked(4).confirm();
    us.until("active");
    let requests = hub.0.requests();
    assert_eq!((requests[4].target.as_str(), &requests[4].body), ("/last", &requests[0].body));
}

/// 205
#[test]
fn a_verification_of_what_was_not_asked_for_is_turned_down() {
    let hub = Hub::start();
    let publisher = Publisher::naming(&hub.url());
    let us = Subscriber::following(&publisher.url());
    let (asked, topic) = (hub.asked(0), publisher.url());
    asked.verify("subscribe", "https://example.org/other").is(404);
    asked.verify("unsubscribe", &topic).is(404);
    asked.call(&[("mode", "denied"), ("topic", "https://example.org/other")]).is(404);
    asked.call(&[("mode", "subscribe"), ("topic", &topic)]).is(404);
    us.service
        .get(&format!("/websub/guess?hub.mode=subscribe&hub.topic={topic}&hub.challenge=1"))
        .is(404);
    assert_eq!(us.service.json(FEED)["websub"]["state"], "pending");
}

#[test]
fn a_denial_brings_the_normal_schedule_back() {
    let Subscribed { us, publisher, asked, hub: _hub } = Subscribed::start();
    asked.call(&[("mode", "denied"), ("topic", &publisher.url()), ("reason", "too\nmany")]).is(200);
    let feed = us.until("denied");
    assert!(feed["websub"]["error"]["message"].as_str().unwrap().ends_with("too many"), "{feed}");
    assert!(!reason_codes(&feed).contains(&"websub"));
    asked.push(&atom("", &["late"])).is(404);
}

/// After `cause`, the hub is told to unsubscribe, and its pushes are turned down.
fn unsubscribes_after(cause: impl FnOnce(&Subscribed)) -> Subscribed {
    let subscribed = Subscribed::start();
    let Subscribed { us, hub, asked, .. } = &subscribed;
    cause(&subscribed);
    asked.push(&atom("", &["late"])).is(410);
    let leaving = hub.asked(1);
    assert_eq!(leaving.field("mode"), "unsubscribe");
    assert_eq!(leaving.field("callback"), asked.field("callback"));
    leaving.verify("subscribe", asked.field("topic")).is(404);
    leaving.confirm();
    asked.push(&atom("", &["late"])).is(404);
    assert!(!us.titles().contains(&"late".to_owned()));
    subscribed
}

#[test]
fn the_last_subscriber_leaving_unsubscribes() {
    let again = unsubscribes_after(|Subscribed { us, publisher, asked, .. }| {
        us.mannerly.json(&["feeds", "add", &publisher.url(), "--reader", "other"]);
        us.mannerly.run(&["feeds", "remove", "1", "--reader", "me"]).exits(0);
        asked.push(&atom("", &["second"])).is(202);
        us.mannerly.run(&["readers", "remove", "other"]).exits(0);
    });
    again.us.mannerly.json(&["feeds", "add", &again.publisher.url()]);
    assert_eq!(again.hub.asked(2).field("mode"), "subscribe");
}

#[test]
fn a_feed_that_is_gone_unsubscribes_until_it_is_back() {
    for status in [404, 410] {
        let gone = unsubscribes_after(|Subscribed { us, publisher, .. }| {
            publisher.answers(status, String::new());
            assert_eq!(us.refresh()["websub"]["state"], "none");
        });
        gone.publish(&["first"]);
        gone.us.refresh();
        assert_eq!(gone.hub.asked(2).field("mode"), "subscribe");
    }
}

#[test]
fn a_feed_that_drops_its_hub_unsubscribes() {
    unsubscribes_after(|Subscribed { us, publisher, .. }| {
        publisher.answers(200, atom("", &["first"]));
        assert_eq!(us.refresh()["websub"]["hub"], Value::Null);
    });
}

#[test]
fn a_changed_hub_takes_over() {
    let new = Hub::start();
    let moved = unsubscribes_after(|Subscribed { us, publisher, .. }| {
        publisher.answers(200, atom(&links(&new.url(), "/feed"), &["first"]));
        us.refresh();
    });
    new.asked(0).confirm();
    assert_eq!(moved.us.until("active")["websub"]["hub"], new.url());
}

#[test]
fn a_new_public_url_gets_new_callbacks() {
    let Subscribed { mut us, hub, publisher: _publisher, .. } = Subscribed::start();
    us.service.stop();
    us.service = serve(&us.mannerly, &[]);
    let renewed = [1, 2].map(|index| hub.asked(index));
    let renewed = renewed.iter().find(|asked| asked.field("mode") == "subscribe").unwrap();
    assert!(renewed.field("callback").starts_with(&us.service.url("/websub/")));
    renewed.confirm();
    us.until("active");
}

#[test]
fn a_hub_passes_the_address_guard_also_after_a_redirect() {
    let hidden = Server::builder().host(Ipv4Addr::new(127, 0, 0, 2)).start(|_| Reply::status(202));
    let target = hidden.url("/hub");
    let forwarding = Server::start(move |_| Reply::redirect(307, &target));
    for hub in [hidden.url("/hub"), forwarding.url("/hub")] {
        let publisher = Publisher::naming(&hub);
        let mannerly = Mannerly::new();
        mannerly.json(&["feeds", "add", &publisher.url()]);
        let service = serve(&mannerly, &["--allow-network", "127.0.0.1/32"]);
        let feed = service.until(FEED, |feed| !feed["websub"]["error"].is_null());
        assert_eq!(feed["websub"]["error"]["code"], "address_not_allowed");
        assert!(reason_codes(&feed).contains(&"websub_failing"));
    }
    assert!(hidden.requests().is_empty());
}
