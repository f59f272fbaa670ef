use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mannerly_fetch::{Clock, Reply, Request, Simulated};
use mannerly_formats::subscriptions::SubscriptionList;
use mannerly_formats::urls;
use mannerly_policy::{DAY, Time};
use mannerly_store::checks::Check;
use mannerly_store::entries::{Cursor, Entry};
use mannerly_store::events::{self, EventKind, EventPosition, StoredEvent};
use mannerly_testkit::Database;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::feeds::{FeedView, PollProgress, Polled, Which};
use crate::readers::{EntryFilter, Privacy, ReaderChange};
use crate::testing::{TestEngine, engine_on};
use crate::{Engine, Error};

pub(super) const FEED: &str = "https://example.org/feed";

type Handler = Box<dyn FnMut(&Request, Time) -> Reply + Send>;

#[derive(Default)]
struct Web {
    /// By URL, or by host for all of its URLs.
    handlers: HashMap<String, Handler>,
    log: Vec<(Time, String)>,
}

/// An engine, and the sites that it can reach. An unknown URL gives 404.
pub(super) struct World {
    pub engine: TestEngine,
    web: Arc<Mutex<Web>>,
}

impl Deref for World {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl World {
    pub async fn new() -> Self {
        Self::with_config("").await
    }

    pub async fn with_config(config: &str) -> Self {
        Self::on_database(Database::new(), config).await
    }

    pub async fn on_database(database: Database, config: &str) -> Self {
        let (web, clock) =
            (Arc::new(Mutex::new(Web::default())), Arc::new(OnceLock::<Clock>::new()));
        let (served, read) = (web.clone(), clock.clone());
        let network = Simulated::new(move |request| {
            let (Web { handlers, log }, now) = (&mut *served.lock(), read.wait().now());
            let bare = urls::without_credentials(request.url.clone());
            let (url, host) = (bare.as_str(), bare.host_str().unwrap());
            log.push((now, url.to_owned()));
            let key = if handlers.contains_key(url) { url } else { host };
            handlers.get_mut(key).map_or(Reply::status(404), |handler| handler(request, now))
        });
        let engine = engine_on(database, config, network).await;
        clock.set(engine.clock()).unwrap();
        Self { engine, web }
    }

    /// A world where one reader follows [`FEED`].
    pub async fn following() -> Self {
        let world = Self::new().await;
        world.follow("me", [FEED]).await;
        world
    }

    pub fn on(
        &self,
        url_or_host: &str,
        handler: impl FnMut(&Request, Time) -> Reply + Send + 'static,
    ) {
        self.web.lock().handlers.insert(url_or_host.to_owned(), Box::new(handler));
    }

    pub fn publish(&self, url_or_host: &str, items: &str) {
        let items = items.to_owned();
        self.on(url_or_host, move |_, _| feed(&items));
    }

    pub fn redirect(&self, url: &str, status: u16, to: &str) {
        let to = to.to_owned();
        self.on(url, move |_, _| Reply::status(status).header("location", &to));
    }

    /// The time and URL of each request.
    pub fn log(&self) -> Vec<(Time, String)> {
        self.web.lock().log.clone()
    }

    /// When the URLs that start so were requested.
    pub fn requests(&self, start: &str) -> Vec<Time> {
        let log = &self.web.lock().log;
        log.iter().filter(|(_, url)| url.starts_with(start)).map(|&(at, _)| at).collect()
    }

    pub async fn follow(&self, reader: &str, urls: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut list = SubscriptionList::default();
        urls.into_iter().for_each(|url| list.add(1, url.as_ref()));
        assert_eq!(
            self.subscriptions.import(reader, list, Default::default()).await.unwrap().rejected,
            []
        );
    }

    /// `is_own` asks for a feed that no other reader shares.
    pub async fn follow_privately(
        &self,
        reader: &str,
        url: &str,
        is_own: bool,
        headers: &[(&str, &str)],
    ) -> FeedView {
        let privacy = Privacy::new(is_own, headers).unwrap();
        self.subscriptions.add(reader, url.parse().unwrap(), privacy).await.unwrap().0
    }

    pub async fn set(&self, reader: &str, plan: &str, last_seen: Option<Time>) {
        let change = ReaderChange { plan: Some(plan.to_owned()), last_seen };
        self.readers.set(reader, change).await.unwrap();
    }

    pub async fn poll(&self, which: Which) -> Polled {
        poll(self, which).await
    }

    pub async fn check(&self, feed: &str) -> Check {
        let (progress, stop) = Default::default();
        let (view, checked) =
            self.scheduler.refresh(feed.parse().unwrap(), progress, stop).await.unwrap();
        assert!(checked);
        view.checks.unwrap().remove(0)
    }

    pub async fn check_with(&self, items: &str) -> Check {
        self.publish(FEED, items);
        self.check(FEED).await
    }

    pub async fn show(&self, feed: &str) -> FeedView {
        self.feeds.get(feed.parse().unwrap()).await.unwrap()
    }

    pub async fn stored(&self) -> Vec<Entry> {
        self.entries.list(EntryFilter::default(), Cursor::default(), 1_000_000).await.unwrap()
    }

    pub async fn titles(&self) -> Vec<String> {
        self.stored().await.into_iter().map(|entry| entry.post.title.unwrap()).collect()
    }

    pub async fn events(&self, kind: EventKind) -> Vec<StoredEvent> {
        let read = self.store().read(move |tx| {
            let found = events::scan(tx, EventPosition::default(), &[kind], 1_000_000)?.found;
            Ok(events::get_many(tx, &found)?.into_iter().map(|(_, event)| event).collect())
        });
        read.await.unwrap()
    }

    /// Runs the scheduler. It looks for other processes so rarely that only a wake-up can help.
    pub fn serve(&self) -> Serving {
        Serving::start(self, 100 * DAY)
    }
}

pub(super) async fn poll(engine: &Engine, which: Which) -> Polled {
    engine.scheduler.poll(which, PollProgress::default(), CancellationToken::new()).await.unwrap()
}

pub(super) struct Serving {
    stop: CancellationToken,
    task: JoinHandle<crate::Result<()>>,
}

impl Serving {
    pub fn start(engine: &Engine, look_every: Duration) -> Self {
        let (engine, stop) = (engine.clone(), CancellationToken::new());
        let token = stop.clone();
        Self {
            stop,
            task: tokio::spawn(async move { engine.scheduler.serve(look_every, &token).await }),
        }
    }

    pub async fn stop(self) {
        self.stop.cancel();
        self.task.await.unwrap().unwrap();
    }

    /// Ends it with its claims still held.
    pub async fn kill(self) {
        self.task.abort();
        self.task.await.unwrap_err();
    }
}

pub(super) fn rss(items: &str) -> String {
    format!("<rss version='2.0'><channel><title>Notes</title>{items}</channel></rss>")
}

pub(super) fn feed(items: &str) -> Reply {
    Reply::ok("application/rss+xml", rss(items))
}

/// An undated item for each word, which is its guid and its title.
pub(super) fn items(words: &str) -> String {
    let item = |word| format!("<item><guid>{word}</guid><title>{word}</title></item>");
    words.split_whitespace().map(item).collect()
}

pub(super) fn dated(title: &str, date: Time) -> String {
    format!("<item><guid>{title}</guid><title>{title}</title><pubDate>{date}</pubDate></item>")
}

pub(super) async fn backup_holds(world: &World, text: &str) -> bool {
    String::from_utf8_lossy(&world.engine.backup().await).contains(text)
}

pub(super) fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap())
}

/// The code of the error that an operation must have given.
#[track_caller]
pub(super) fn error_code<T>(result: crate::Result<T>) -> String {
    match result.err().expect("it is turned down") {
        Error::Invalid(note)
        | Error::NotFound(note)
        | Error::NotAllowed(note)
        | Error::Conflict(note)
        | Error::Gone(note) => note.code.into(),
        other => panic!("{other}"),
    }
}

pub(super) fn numbered(host: &str, feeds: usize) -> impl Iterator<Item = String> {
    (0..feeds).map(move |number| format!("https://{host}/{number}"))
}

pub(super) fn refusal(seconds: u32) -> Reply {
    Reply::status(429).header("retry-after", &seconds.to_string())
}
