use std::time::Duration;

use url::Url;

use super::*;
use crate::{DAY, HOUR, MINUTE, SECOND};

fn url(name: &str) -> Url {
    format!("https://{name}.example/").parse().unwrap()
}

fn links(hubs: &[&str], topic: Option<&str>) -> Links {
    Links { hubs: hubs.iter().copied().map(url).collect(), topic: topic.map(url) }
}

fn response_links(headers: Links, document: Option<Links>) -> ResponseLinks {
    ResponseLinks { headers, document }
}

fn offer(hubs: &[&str], topic: &str) -> HubOffer {
    HubOffer::seen(&response_links(links(hubs, Some(topic)), None), None).unwrap()
}

fn failure() -> SubscriptionEvent {
    SubscriptionEvent::Failed(Note::new("hub_status", "it answered 500"))
}

/// A subscription and its clock.
struct Life {
    subscription: Subscription,
    rules: WebSubRules,
    now: Time,
    callbacks: u32,
}

impl Life {
    fn new(hubs: &[&str]) -> Self {
        let now = Time::UNIX_EPOCH + DAY;
        let subscription = Subscription::new(offer(hubs, "topic"), now);
        Self { subscription, rules: WebSubRules::default(), now, callbacks: 0 }
    }

    fn active(lease: Duration) -> Self {
        let mut life = Self::new(&["hub"]);
        life.request();
        life.on(SubscriptionEvent::Verified(Some(lease)));
        life
    }

    fn on(&mut self, event: SubscriptionEvent) -> Option<Subscription> {
        self.subscription.apply(event, &self.rules, self.now)
    }

    /// Waits until a request is due, sends it, and says how long the wait was.
    fn request(&mut self) -> Duration {
        let wait = self.subscription.request_due().unwrap().since(self.now);
        self.now += wait;
        self.callbacks += 1;
        let url = url("us").join(&format!("websub/{}", self.callbacks)).unwrap();
        self.on(SubscriptionEvent::Requesting(Callback {
            url,
            secret: String::new(),
            exposed: false,
        }));
        wait
    }

    fn check(&mut self, offer: HubOffer, age: Option<Duration>) -> Option<Subscription> {
        let oldest_new_post = age.map(|age| self.now - age);
        self.on(SubscriptionEvent::Checked { began: self.now, offer, oldest_new_post })
    }

    fn find_post(&mut self, age: Duration) {
        self.check(self.subscription.offer.clone(), Some(age));
    }

    fn state(&self) -> WebSubState {
        self.subscription.state(true, self.now)
    }

    fn token(&self) -> &str {
        self.subscription.callback.as_ref().unwrap().token()
    }
}

#[test]
fn headers_win_over_the_document_and_nothing_stands_in_for_a_topic() {
    let seen = |headers, document| {
        let offer = HubOffer::seen(&response_links(headers, Some(document)), None)?;
        Some((offer.hub, offer.topic))
    };
    let document = || links(&["b"], Some("y"));
    assert_eq!(seen(links(&["a"], Some("x")), document()), Some((url("a"), url("x"))));
    assert_eq!(seen(links(&["a"], None), document()), Some((url("a"), url("y"))));
    assert_eq!(seen(Links::default(), links(&["b"], None)), None);
    assert_eq!(seen(Links::default(), links(&[], Some("y"))), None);
}

#[test]
fn a_topic_is_the_feed_whatever_its_scheme_www_and_last_slash() {
    let offer =
        HubOffer { topic: "http://www.example.org/feed/".parse().unwrap(), ..offer(&["a"], "x") };
    for (polled, is_the_feed) in [
        ("https://example.org/feed", true),
        ("https://example.org/feed?tag=rust", false),
        ("https://example.org/feed/rust", false),
        ("https://example.org:8443/feed", false),
    ] {
        assert_eq!(offer.is_for(&polled.parse().unwrap()), is_the_feed, "{polled}");
    }
}

#[test]
fn an_unread_document_names_what_it_named_before() {
    let before = offer(&["a"], "x");
    let seen = |headers| HubOffer::seen(&response_links(headers, None), Some(&before));
    assert_eq!(seen(Links::default()), Some(before.clone()));
    assert_eq!(seen(links(&["b"], None)), Some(offer(&["b"], "x")));
}

#[test]
fn the_hub_of_a_page_serves_until_the_feed_names_its_own() {
    let silent = response_links(Links::default(), Some(Links::default()));
    let page = response_links(Links::default(), Some(links(&["a"], Some("page"))));
    let first = HubOffer::of_page(&page).unwrap();
    assert_eq!((&first.hub, &first.topic), (&url("a"), &url("page")));
    assert_eq!(HubOffer::seen(&silent, Some(&first)).as_ref(), Some(&first));

    let own = response_links(Links::default(), Some(links(&["b"], Some("y"))));
    assert_eq!(HubOffer::seen(&own, Some(&first)), Some(offer(&["b"], "y")));
}

#[test]
fn the_hub_in_use_is_kept_while_it_is_listed() {
    let mut life = Life::active(DAY);
    assert_eq!(life.check(offer(&["a", "b", "hub"], "topic"), None), None);
    assert_eq!(life.state(), WebSubState::Active);
    assert_eq!(life.subscription.offer, offer(&["hub", "a", "b"], "topic"));
}

#[test]
fn an_answer_that_comes_after_the_verification_changes_nothing() {
    for late in [SubscriptionEvent::Accepted, failure()] {
        let mut life = Life::active(DAY);
        let before = life.subscription.clone();
        life.on(late);
        assert_eq!((life.state(), life.subscription), (WebSubState::Active, before));
    }
}

#[test]
fn only_what_was_asked_for_is_agreed_to() {
    let mut life = Life::new(&["hub"]);
    assert!(!life.subscription.agrees_to(HubMode::Subscribe));
    life.request();
    assert!(life.subscription.agrees_to(HubMode::Subscribe));
    assert!(!life.subscription.agrees_to(HubMode::Unsubscribe));
}

#[test]
fn a_failing_hub_is_asked_ever_more_rarely() {
    let mut life = Life::new(&["hub"]);
    let waits: Vec<u64> =
        (0..15).map(|_| (life.request().as_secs(), life.on(failure())).0).collect();
    assert_eq!(waits[..4], [0, 30, 60, 120]);
    assert_eq!((waits[14], life.state()), (DAY.as_secs(), WebSubState::Pending));
}

#[test]
fn a_hub_that_accepted_has_time_to_verify() {
    let mut life = Life::new(&["hub"]);
    life.request();
    life.on(SubscriptionEvent::Accepted);
    assert_eq!(life.request(), 5 * MINUTE);
}

#[test]
fn any_lease_leaves_room_for_a_second_try_at_renewal() {
    for lease in [10 * SECOND, HOUR, 10 * DAY, Duration::MAX] {
        let mut life = Life::active(lease);
        assert!(life.request() <= 8 * DAY);
        life.on(failure());
        life.request();
        assert_eq!((life.state(), life.token()), (WebSubState::Active, "1"), "{lease:?}");
    }
}

#[test]
fn a_lease_that_is_not_renewed_ends() {
    let mut life = Life::active(HOUR);
    life.now += HOUR;
    assert_eq!(life.state(), WebSubState::Pending);
}

#[test]
fn a_lease_of_no_time_is_no_success() {
    let mut life = Life::active(Duration::ZERO);
    assert_eq!((life.state(), life.request()), (WebSubState::Pending, 30 * SECOND));
}

#[test]
fn a_denial_ends_the_lease_and_the_callback() {
    let mut life = Life::active(DAY);
    assert_eq!(life.on(SubscriptionEvent::Denied(Note::new("denied", "no"))), None);
    life.on(SubscriptionEvent::Accepted);
    assert_eq!((life.state(), life.subscription.pushed_until()), (WebSubState::Denied, None));
    assert_eq!((life.request(), life.token()), (7 * DAY, "2"));
}

#[test]
fn a_spare_hub_takes_over_with_a_callback_of_its_own() {
    for setback in [failure(), SubscriptionEvent::Denied(Note::new("denied", "no"))] {
        let mut life = Life::new(&["a", "b"]);
        life.request();
        life.on(setback);
        life.request();
        assert_eq!((&life.subscription.offer.hub, life.token()), (&url("b"), "2"));
    }
}

#[test]
fn a_changed_hub_or_topic_leaves_the_old_one_and_starts_over() {
    for new in [offer(&["other"], "topic"), offer(&["hub"], "other")] {
        let mut life = Life::active(DAY);
        let leaving = life.check(new.clone(), None).unwrap();
        assert!(leaving.agrees_to(HubMode::Unsubscribe) && leaving.offer.topic == url("topic"));
        assert_eq!((leaving.request_due(), leaving.offer.hub), (Some(life.now), url("hub")));
        assert_eq!(life.subscription, Subscription::new(new, life.now));
    }
}

#[test]
fn a_feed_that_is_not_wanted_unsubscribes_until_it_is_again() {
    let mut life = Life::active(DAY);
    assert_eq!(life.on(SubscriptionEvent::Wanted(true)), None);
    let leaving = life.on(SubscriptionEvent::Wanted(false)).unwrap();
    assert!(!leaving.is_over(&life.rules, life.now));
    assert!(leaving.is_over(&life.rules, life.now + DAY));
    assert_eq!((life.state(), life.subscription.request_due()), (WebSubState::None, None));
    life.on(SubscriptionEvent::Wanted(true));
    assert_eq!((life.request(), life.token()), (Duration::ZERO, "2"));
}

#[test]
fn a_missed_post_counts_against_the_hub_until_it_pushes_again() {
    let mut life = Life::active(DAY);
    life.find_post(15 * MINUTE);
    assert_eq!(life.state(), WebSubState::Active);
    life.find_post(16 * MINUTE);
    life.request();
    life.on(SubscriptionEvent::Verified(Some(DAY)));
    assert_eq!((life.state(), life.subscription.pushed_until()), (WebSubState::Unreliable, None));
    life.on(SubscriptionEvent::Pushed);
    assert_eq!(life.subscription.pushed_until(), Some(life.now + DAY));
}

#[test]
fn a_push_without_posts_excuses_what_is_found_until_a_later_check() {
    let mut life = Life::active(DAY);
    life.on(SubscriptionEvent::Notified);
    let (began, offer) = (life.now - SECOND, life.subscription.offer.clone());
    life.on(SubscriptionEvent::Checked { began, offer, oldest_new_post: None });
    life.find_post(HOUR);
    assert_eq!(life.state(), WebSubState::Active);
    life.find_post(HOUR);
    assert_eq!(life.state(), WebSubState::Unreliable);
}

#[test]
fn a_secret_sent_in_the_clear_does_not_vouch_for_a_feed_under_tls() {
    let mut life = Life::active(DAY);
    assert!(life.subscription.callback.as_ref().unwrap().vouches_for(&url("feed")));
    life.on(SubscriptionEvent::Exposing);
    let callback = life.subscription.callback.unwrap();
    assert!(!callback.vouches_for(&url("feed")));
    assert!(callback.vouches_for(&"http://feed.example/".parse().unwrap()));
}
