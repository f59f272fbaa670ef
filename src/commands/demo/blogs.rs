//! The sample feeds.

use std::time::Duration;

use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH, LOCATION};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use mannerly_fetch::Clock;
use mannerly_policy::{DAY, HOUR, MINUTE, Time};

pub const FEED: &str = "/feed.xml";

const OPENINGS: [&str; 5] =
    ["Notes on", "A closer look at", "In praise of", "Questions about", "More on"];
const SUBJECTS: [&str; 7] = [
    "tide tables",
    "the night ferry",
    "sourdough",
    "old maps",
    "seed swaps",
    "fog",
    "the new pier",
];

/// The sample with faults for the validator to find.
const UNTIDY: &str = r#"<rss version="2.0"><channel><title>Salt & Pepper</title>
<item><title>Lentil soup</title><link>/soup</link><pubDate>last Tuesday</pubDate></item>
<item><title>Flatbread&nbsp;in a pan</title><guid>1</guid></item>
<item><title>Pickled onions</title><guid>1</guid></item>
</channel></rss>"#;

pub struct Blogs {
    clock: Clock,
    port: u16,
    opened: Time,
}

impl Blogs {
    pub fn new(clock: Clock, port: u16) -> Self {
        Self { clock, port, opened: clock.now() }
    }

    /// A blog gives its feed at any path.
    pub fn answer(&self, name: &str, headers: &HeaderMap) -> Response {
        let (title, posts) = match name {
            "busy" => ("The Harbour Gazette", self.busy_posts()),
            "weekly" => ("Allotment Diary", past(self.opened - DAY, 5 * DAY, 20)),
            "quiet" => ("Letters from the Lighthouse", past(self.opened - 70 * DAY, 11 * DAY, 14)),
            "new-home" => ("The Travelling Library", past(self.opened - 2 * DAY, 2 * DAY, 20)),
            "moved" => {
                let target = format!("http://new-home.localhost:{}{FEED}", self.port);
                return (StatusCode::MOVED_PERMANENTLY, [(LOCATION, target)]).into_response();
            }
            "untidy" => return ([(CONTENT_TYPE, "application/rss+xml")], UNTIDY).into_response(),
            "failing" => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            _ => return StatusCode::NOT_FOUND.into_response(),
        };
        let tag = format!("\"{}\"", posts.len());
        if headers.get(IF_NONE_MATCH).is_some_and(|known| *known == tag) {
            return (StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response();
        }
        let headers = [(CONTENT_TYPE, "application/atom+xml".to_owned()), (ETAG, tag)];
        let home = format!("http://{name}.localhost:{}/", self.port);
        (headers, atom(&home, title, &posts)).into_response()
    }

    /// It goes on posting while the demo runs.
    fn busy_posts(&self) -> Vec<Time> {
        let mut posts = past(self.opened - HOUR, 7 * HOUR, 110);
        let later = (1..1000).map(|number| self.opened + number * 2 * MINUTE);
        posts.extend(later.take_while(|&at| at <= self.clock.now()));
        posts
    }
}

/// About one post in each `gap`, unevenly, the oldest first.
fn past(last: Time, gap: Duration, posts: u32) -> Vec<Time> {
    let mut times: Vec<_> =
        (0..posts).map(|back| last - gap * back - gap * (back * back % 13) / 3).collect();
    times.sort();
    times
}

fn atom(home: &str, title: &str, posts: &[Time]) -> String {
    let entry = |(number, at): (usize, &Time)| {
        let title =
            [OPENINGS[number % OPENINGS.len()], SUBJECTS[number % SUBJECTS.len()]].join(" ");
        format!(
            r#"<entry><id>{home}{number}</id><title>{title}</title><link href="{home}{number}"/>
<updated>{at}</updated><summary>A sample post.</summary></entry>"#
        )
    };
    let entries: String = posts.iter().enumerate().rev().map(entry).collect();
    format!(
        r#"<feed xmlns="http://www.w3.org/2005/Atom"><id>{home}</id><title>{title}</title>
<subtitle>A sample feed, whose posts are invented.</subtitle>
<link href="{home}"/><link rel="self" href="{home}feed.xml"/>{entries}</feed>"#
    )
}
