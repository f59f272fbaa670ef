//! An installation that has used every feature.

use mannerly_policy::{SECOND, Site};
use mannerly_store::Store;
use mannerly_store::validation_requests::{self, Question};
use mannerly_testkit::{Reply, Server};
use serde_json::{Map, Value, json};

use crate::service::Service;
use crate::support::Mannerly;

/// Commands that only read.
pub const READINGS: [&str; 16] = [
    "entries",
    "feeds list --all",
    "feeds show 1",
    "feeds show 2",
    "readers list",
    "crawls list",
    "crawls show 1",
    "crawls pages 1",
    "crawls pages 2",
    "crawls findings 2",
    "crawls diff 1 2",
    "crawls diff 1 2 --findings",
    "crawls diff 1 2 --scores",
    "sites list",
    "optout list",
    "tokens list",
];

pub struct Sample {
    pub mannerly: Mannerly,
    /// What each command printed.
    pub printed: Map<String, Value>,
    site: Server,
}

fn site() -> Server {
    let (mut has_refused, mut visits) = (false, 0);
    Server::start(move |request| match request.target.as_str() {
        "/" => {
            visits += 1;
            Reply::html(format!(
                "<title>Home</title><a href=/list?page=1><a href=/away><a href=/missing>Sale</a>
                 <img src=/missing-{visits}.png alt=Logo>"
            ))
        }
        "/list?page=1" if !std::mem::replace(&mut has_refused, true) => Reply::status(429),
        "/list?page=1" => Reply::html(format!("<title>Visit {visits}</title>")),
        "/away" => Reply::redirect(302, "/"),
        "/feed" => Reply::xml(feed(request.header("host").unwrap())).header("etag", "\"1\""),
        "/old-feed" => Reply::redirect(301, "/feed"),
        "/moving" => Reply::redirect(301, "/moved"),
        "/moved" => Reply::xml("<rss><channel/></rss>"),
        "/copy" | "/former" | "/later" => {
            Reply::xml("<rss><item><guid>urn:1</guid><title>First</title></item></rss>")
        }
        "/teasers" => {
            Reply::xml("<rss><item><link>/story</link></item><item><link>/down</link></item></rss>")
        }
        "/story" => Reply::html("<p>The whole story, told at length.</p>".repeat(20)),
        "/down" => Reply::status(500),
        "/hub" => Reply::status(202),
        _ => Reply::status(404),
    })
}

pub fn feed(host: &str) -> String {
    format!(
        "<feed xmlns='http://www.w3.org/2005/Atom'><title>Café notes</title>
         <link href='/'/><link rel='hub' href='http://{host}/hub'/><link rel='self' href='/feed'/>
         <entry><id>urn:1</id><title>First</title><link href='/1'/><category term='News'/>
           <author><name>Editor</name></author><summary>In short</summary>
           <published>2026-01-01T00:00:00Z</published><updated>2026-01-02T00:00:00Z</updated>
           <content type='html'>&lt;p>At length&lt;img src='/1.png'></content>
           <link rel='enclosure' href='/1.mp3' type='audio/mpeg' length='1'/></entry>
         <entry><title>Second, undated</title></entry></feed>"
    )
}

impl Sample {
    pub fn of_commands(mannerly: Mannerly) -> Self {
        let (site, mut printed) = (site(), Map::new());
        let writings = [
            "readers set me --plan pro",
            "feeds add SITE/feed SITE/old-feed SITE/no-feed",
            "feeds edit 1 --title Mine --folder Tech/Rust",
            "poll",
            "validate SITE/feed",
            "crawl SITE/ --retry-wait 10ms",
            "crawl SITE/",
            "crawls links 1 SITE/missing",
            "sites set example.com --connections 2 --max-rate 5",
            "optout add example.net",
            "tokens create default",
        ];
        for command in writings.iter().chain(&READINGS) {
            let line = command.replace("SITE", &site.url(""));
            printed.insert((*command).into(), mannerly.json(&Vec::from_iter(line.split(' '))));
        }
        Self { mannerly, printed, site }
    }

    pub fn url(&self, path: &str) -> String {
        self.site.url(path)
    }

    /// Adds what a move, a merge, an erasure, full text, retention and a limit on rows leave behind.
    pub fn and_history(self) -> Self {
        self.mannerly
            .write("config.toml", "retention.events = '1ms'\ncrawl.limits.max_skipped_rows = 1");
        for command in [
            "feeds add SITE/copy SITE/erased",
            "feeds add SITE/teasers --full-text --reader other",
            "poll",
            "feeds set 4 --url SITE/moved",
            "feeds set 4 --url SITE/feed",
            "feeds erase 5",
            // The post arrives from the former URL once the moved feed is left.
            "feeds add SITE/former --reader other",
            "poll",
            "feeds set SITE/former --url SITE/later",
            "feeds add SITE/former --reader other",
            "poll",
            "feeds remove SITE/later --reader other",
            "crawl SITE/ --max-depth 0",
        ] {
            let line = command.replace("SITE", &self.url(""));
            self.mannerly.json(&Vec::from_iter(line.split(' ')));
        }
        self.mannerly.write("config.toml", "");
        self
    }

    /// Adds what only `serve` writes, and what it leaves behind when it is killed.
    pub fn and_service(self) -> Self {
        let Self { mannerly, site, .. } = &self;
        let mut serve = mannerly.command(&["serve", "--public-url", &site.url("/public")]);
        let service = Service::of(mannerly, &mut serve);
        service.post("/v1/webhooks", json!({ "url": site.url("/hook") })).is(201);
        let schedule = json!({ "url": site.url("/"), "every": "300days" });
        service.post("/v1/crawl-schedules", schedule).is(201);
        service.until("/v1/webhooks", |hooks| !hooks["items"][0]["error"].is_null());
        service.until("/v1/feeds/1", |feed| feed["websub"]["state"] == "pending");

        // Only a second node would ask for an errand, and its row would not last.
        let (location, url) = (mannerly.database.address().parse().unwrap(), site.url("/feed"));
        drop(service);
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let (store, site) =
                (Store::open(location).await.unwrap(), Site::from_stored("127.0.0.1"));
            let ask = store.write(move |tx| {
                validation_requests::insert(
                    tx,
                    &site,
                    Question::Validate,
                    &url.parse().unwrap(),
                    SECOND,
                )
            });
            ask.await.unwrap();
        });
        self
    }
}
