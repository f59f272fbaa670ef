use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use mannerly_testkit::{Reply, Server, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use super::stream::{Message, messages};
use crate::service::Service;
use crate::support::Mannerly;

/// What a client of the cursor and a client of the stream have got so far.
#[derive(Default)]
struct Clients {
    cursor: String,
    paged: Vec<String>,
    streamed: Vec<Message>,
}

impl Clients {
    fn page(&mut self, service: &Service) {
        let page = service.json(&format!("/v1/entries?limit=7&after={}", self.cursor));
        self.paged.extend(page["items"].as_array().unwrap().iter().map(guid));
        page["next"].as_str().unwrap().clone_into(&mut self.cursor);
    }

    fn stream(&self, service: &Service) -> impl Iterator<Item = Message> + use<> {
        let last = self.streamed.last().map_or("0", |message| &message.id);
        messages(
            service.call("GET", "/v1/events?types=entry.created").header("last-event-id", last),
        )
    }
}

fn guid(entry: &Value) -> String {
    entry["guid"].as_str().unwrap().to_owned()
}

#[test]
fn no_post_is_lost_or_doubled_by_kills_at_random_moments() {
    const FEEDS: usize = 6;
    let mut random = fastrand::Rng::with_seed(6);
    let (mannerly, blog) =
        (Mannerly::with_config("webhooks.retry_wait = '50ms'"), Blog::with_posts(1));
    let mut mood = random.fork();
    let receiver = Server::start(move |_| {
        let reply = Reply::status(if mood.u8(..5) == 0 { 500 } else { 200 });
        reply.after(Duration::from_millis(mood.u64(..30)))
    });
    let mut service = Service::start(&mannerly);
    service
        .post("/v1/webhooks", json!({ "url": receiver.url("/"), "types": ["entry.created"] }))
        .is(201);
    let feeds: Vec<_> = (0..FEEDS).map(|feed| blog.follow(&service, &format!("/{feed}"))).collect();

    let mut clients = Clients::default();
    for _ in 0..15 {
        let stream = clients.stream(&service);
        let stream = thread::spawn(|| stream.collect::<Vec<_>>());
        blog.publish();
        let asks = feeds
            .iter()
            .map(|feed| service.call("POST", &format!("/v1/feeds/{}/refresh", feed["id"])));
        let asks: Vec<_> = asks.map(|ask| thread::spawn(|| drop(ask.try_send("")))).collect();
        clients.page(&service);
        thread::sleep(Duration::from_millis(random.u64(..100)));
        service.daemon.signal(Signal::KILL);
        service.daemon.wait();
        asks.into_iter().try_for_each(|ask| ask.join()).unwrap();
        clients.streamed.extend(stream.join().unwrap());
        service = Service::start(&mannerly);
    }

    let posts = blog.publish();
    feeds.iter().for_each(|feed| drop(refresh(&service, feed)));
    let expected: BTreeSet<_> =
        (0..FEEDS).flat_map(|feed| (0..posts).map(move |post| format!("/{feed}#{post}"))).collect();
    (0..expected.len()).for_each(|_| clients.page(&service));
    assert_eq!(clients.paged.len(), expected.len());
    assert_eq!(BTreeSet::from_iter(clients.paged.clone()), expected);

    let rest = clients.stream(&service).take(expected.len() - clients.streamed.len());
    clients.streamed.extend(rest);
    let streamed = clients.streamed.iter().map(|message| guid(&message.data["data"]));
    assert_eq!(streamed.collect::<Vec<_>>(), clients.paged);

    let delivered = eventually("every post to reach the receiver", || {
        let requests = receiver.requests();
        let pairs = requests.iter().map(|request| {
            let event: Value = serde_json::from_slice(&request.body).unwrap();
            (guid(&event["data"]), request.header("webhook-id").unwrap().to_owned())
        });
        let pairs: BTreeSet<_> = pairs.collect();
        pairs.iter().map(|(guid, _)| guid).eq(&expected).then_some(pairs)
    });
    assert_eq!(BTreeSet::from_iter(delivered.iter().map(|(_, id)| id)).len(), expected.len());
    service.until("/v1/webhooks/1", |webhook| webhook["pending"] == 0);
}
