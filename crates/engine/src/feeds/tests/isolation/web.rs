//! Publishers whose pages gain posts and move, and whose members see more than others.

use std::collections::BTreeSet;

use mannerly_fetch::{Reply, Request};
use mannerly_policy::identity::StableHash;
use url::Url;

use crate::feeds::tests::changes::tombstone;
use crate::feeds::tests::world::{header, rss};

pub const HUB: &str = "hub.example";
/// Every secret starts so.
pub const SECRET: &str = "hush";
/// The first few are open to all. The others have a key.
pub const PAGES: [&str; 6] = [
    "https://a.example/feed",
    "https://a.example/new",
    "https://b.example/feed",
    "https://c.example/feed",
    "https://a.example/feed?key=hush-query",
    "https://b.example/hush-path/feed",
];
pub const OPEN_PAGES: usize = 4;
/// Older posts leave a page.
const POSTS_PER_PAGE: usize = 4;

/// An index into [`PAGES`].
pub type Page = usize;
/// An index into [`Web::posts`].
pub type PostId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Credential {
    Login,
    Header,
    Cookie,
}

impl Credential {
    pub const ALL: [Self; 3] = [Self::Login, Self::Header, Self::Cookie];

    pub fn secret(self) -> &'static str {
        match self {
            Self::Login => "hush-login",
            Self::Header => "hush-header",
            Self::Cookie => "hush-cookie",
        }
    }

    fn header_name(self) -> &'static str {
        match self {
            Self::Login => "authorization",
            Self::Header => "x-key",
            Self::Cookie => "cookie",
        }
    }

    /// What a subscription gives for it, apart from its URL.
    pub fn header(self) -> Option<(&'static str, &'static str)> {
        (self != Self::Login).then(|| (self.header_name(), self.secret()))
    }
}

/// The secret in a page's URL.
pub fn key_of(page: Page) -> Option<&'static str> {
    ["hush-query", "hush-path"].into_iter().find(|key| PAGES[page].contains(key))
}

/// Of the pages with a key, one names no topic, and the other its open sibling.
fn topic_of(page: Page) -> Option<&'static str> {
    match key_of(page) {
        None => Some(PAGES[page]),
        Some("hush-path") => Some("https://b.example/feed"),
        Some(_) => None,
    }
}

pub fn have_same_origin(one: Page, other: Page) -> bool {
    let origin = |page: Page| Url::parse(PAGES[page]).unwrap().origin();
    origin(one) == origin(other)
}

#[derive(Default)]
pub struct Post {
    /// Only requests with this credential see it.
    pub only_with: Option<Credential>,
    pub edits: u32,
    /// Each second one restores it.
    pub withdrawals: u32,
}

impl Post {
    fn is_withdrawn(&self) -> bool {
        self.withdrawals % 2 == 1
    }
}

#[derive(Clone, Copy)]
pub struct Redirect {
    pub to: Page,
    pub is_permanent: bool,
}

#[derive(Default)]
pub struct Web {
    pub posts: Vec<Post>,
    /// For each page, oldest first.
    listings: [Vec<PostId>; PAGES.len()],
    pub redirects: [Option<Redirect>; PAGES.len()],
}

impl Web {
    pub fn publish(&mut self, page: Page, only_with: Option<Credential>) -> PostId {
        self.posts.push(Post { only_with, ..Post::default() });
        self.list(page, self.posts.len() - 1);
        self.posts.len() - 1
    }

    pub fn list(&mut self, page: Page, post: PostId) {
        let listing = &mut self.listings[page];
        if !listing.contains(&post) {
            listing.push(post);
            listing.drain(..listing.len().saturating_sub(POSTS_PER_PAGE));
        }
    }

    pub fn listed(&self, page: Page, sent: Option<Credential>) -> BTreeSet<PostId> {
        let mut posts = self.mentioned(page, sent);
        posts.retain(|&id| !self.posts[id].is_withdrawn());
        posts
    }

    /// As a post, or by a tombstone.
    fn mentioned(&self, page: Page, sent: Option<Credential>) -> BTreeSet<PostId> {
        let is_shown = |post: &Post| post.only_with.is_none() || post.only_with == sent;
        self.listings[page].iter().copied().filter(|&id| is_shown(&self.posts[id])).collect()
    }

    /// The redirects that a request for a page meets.
    pub fn chain(&self, page: Page) -> Vec<Redirect> {
        std::iter::successors(self.redirects[page], |hop| self.redirects[hop.to]).collect()
    }

    pub fn answer(&self, page: Page, request: &Request) -> Reply {
        if let Some(Redirect { to, is_permanent }) = self.redirects[page] {
            return Reply::status(if is_permanent { 301 } else { 302 })
                .header("location", PAGES[to]);
        }
        let was_sent =
            |credential: &Credential| header(request, credential.header_name()).is_some();
        let sent = Credential::ALL.into_iter().find(was_sent);
        let posts = Vec::from_iter(self.mentioned(page, sent));
        let document = self.document(&posts, key_of(page).or(sent.map(Credential::secret)));
        // Two pages may have the same one, as they often have the same date.
        let etag = StableHash::of(self.document(&posts, None)).0.to_string();
        if header(request, "if-none-match") == Some(&etag) {
            return Reply::status(304);
        }
        let mut links = format!("<https://{HUB}/>; rel=hub");
        if let Some(topic) = topic_of(page) {
            links += &format!(", <{topic}>; rel=self");
        }
        Reply::ok("text/xml", document).header("etag", &etag).header("link", &links)
    }

    /// As paid podcasts do, it repeats the reader's secret in the URL of each enclosure.
    pub fn document(&self, posts: &[PostId], secret: Option<&str>) -> String {
        let item = |&id: &PostId| {
            if self.posts[id].is_withdrawn() {
                return tombstone(&id.to_string());
            }
            format!(
                "<item><guid isPermaLink='false'>{id}</guid><title>Post {id}, edit {}</title>\
                 <link>https://posts.example/{id}</link>\
                 <enclosure url='https://posts.example/{id}.mp3?{}' type='audio/mpeg'/></item>",
                self.posts[id].edits,
                secret.unwrap_or_default()
            )
        };
        rss(&posts.iter().map(item).collect::<String>())
    }
}
