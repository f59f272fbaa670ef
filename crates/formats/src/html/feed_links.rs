//! All the links by which a response may lead to a feed. Only fetching one tells.

use http::HeaderMap;
use itertools::Itertools;
use mannerly_policy::audit::Role;
use url::Url;

use super::discover::{MAX_LINKS, discover, is_feed_type, names_comments, web_url};
use super::page::ParsedPage;
use crate::{headers, text};

/// What a link to a feed says, or its picture does.
const FEED_WORDS: [&str; 5] = ["rss", "rss2", "atom", "feed", "feeds"];
const FEED_ENDINGS: [&str; 4] = ["rss", "atom", "rdf", "xml"];
/// A text of more words is a headline that mentions feeds.
const MOST_WORDS: usize = 6;

/// Each list has the likeliest first, and feeds of comments last.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FeedLinks {
    /// By `rel=alternate`, in the Link header or in the page.
    pub declared: Vec<Url>,
    /// The page's other links whose URL or text suggests a feed.
    pub likely: Vec<Url>,
}

impl FeedLinks {
    /// Reads the response that came from `url`. `page` is empty if that is no HTML.
    pub fn read(page: &[u8], headers: &HeaderMap, url: &Url) -> Self {
        let mut declared = Vec::new();
        for target in headers::alternate_targets(headers, is_feed_type) {
            declared.extend(web_url(url, &target));
        }
        let html = text::decode_html(page, headers::content_type_text(headers));
        declared.extend(discover(&html.text, url).feeds);
        declared.sort_by_key(|link| names_comments(path_and_query(link)));
        let declared: Vec<_> = declared.into_iter().unique().collect();

        let mut likely = likely_links(&ParsedPage::read(page, headers, url), url);
        likely.retain(|link| link != url && !declared.contains(link));
        Self { declared, likely }
    }
}

/// The lower, the likelier a link is to be the site's main feed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Doubts {
    is_of_comments: bool,
    /// As the feeds of a blogroll are.
    is_elsewhere: bool,
    url_is_silent: bool,
    text_is_silent: bool,
}

fn likely_links(page: &ParsedPage, page_url: &Url) -> Vec<Url> {
    let mut found = Vec::new();
    for link in page.references.iter().filter(|reference| reference.role == Role::Link) {
        let (by_url, by_text) = (url_suggests_feed(link.url), text_suggests_feed(link.text));
        if !by_url && !by_text {
            continue;
        }
        let Some(url) = web_url(page.base.url(), link.url) else { continue };
        let doubts = Doubts {
            is_of_comments: names_comments(path_and_query(&url)) || names_comments(link.text),
            is_elsewhere: url.host() != page_url.host(),
            url_is_silent: !by_url,
            text_is_silent: !by_text,
        };
        found.push((doubts, url));
        if found.len() == MAX_LINKS {
            break;
        }
    }
    found.sort_by(|(one, _), (other, _)| one.cmp(other));
    found.into_iter().map(|(_, url)| url).unique().collect()
}

fn path_and_query(url: &Url) -> &str {
    &url[url::Position::BeforePath..]
}

/// `written` may be relative. It is no hint if an article's slug has the word.
fn url_suggests_feed(written: &str) -> bool {
    let written = written.to_ascii_lowercase();
    let (path, query) = written.split_once('?').unwrap_or((&written, ""));
    // A button for sharing, such as Facebook's `/dialog/feed`.
    if query.contains("=http") {
        return false;
    }
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    let has_feed_ending = FEED_ENDINGS.contains(&ending) && !path.contains("sitemap");
    let mut parts = path.split(['/', '.', ':']).chain(query.split(['&', '=']));
    has_feed_ending || parts.any(|part| FEED_WORDS.contains(&part))
}

fn text_suggests_feed(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    text.split_whitespace().count() <= MOST_WORDS && words.any(|word| FEED_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(page: &str, link_header: &str) -> [Vec<String>; 2] {
        let headers = HeaderMap::from_iter([(http::header::LINK, link_header.parse().unwrap())]);
        let url = "https://example.org/".parse().unwrap();
        let FeedLinks { declared, likely } = FeedLinks::read(page.as_bytes(), &headers, &url);
        let short = |link: Url| link.as_str().replace("https://example.org", "");
        [declared, likely].map(|links| links.into_iter().map(short).collect())
    }

    #[test]
    fn the_link_header_counts_as_the_page_does() {
        let header = "</comments/feed>; rel=alternate; type=\"application/rss+xml\", \
                      </de/>; rel=alternate; hreflang=de, \
                      </atom>; type=\"application/atom+xml\"; rel=\"alternate\"";
        let page = "<link rel=alternate type=application/rss+xml href=/rss>\
                    <link rel=alternate type=application/atom+xml href=/atom><a href=/rss>RSS</a>";
        assert_eq!(read(page, header), [vec!["/atom", "/rss", "/comments/feed"], vec![]]);
    }

    #[test]
    fn links_in_the_body_are_ranked_by_their_url_and_text() {
        let page = "<a href=/comments/feed/>Comments</a>
            <a href=https://friend.example/rss.xml>A friend</a>
            <a href=/subscribe><img src=i.png alt='RSS icon'></a>
            <a href=index.xml>Follow</a> <a href='/?format=rss'>订阅RSS</a>
            <a href=feed://example.org/all>All</a> <a href=/index.xml#top>Again</a>";
        let expected = [
            "/?format=rss",
            "/index.xml",
            "/all",
            "/subscribe",
            "https://friend.example/rss.xml",
            "/comments/feed/",
        ];
        assert_eq!(read(page, "")[1], expected);
    }

    #[test]
    fn other_links_are_left_alone() {
        let page = "<a href=/feedback>Feedback</a> <a href=/sitemap.xml>Map</a> <a href=#>RSS</a>
            <a href=/how-to-feed-a-cat>How to feed a cat that is never hungry</a>
            <a href='javascript:feed()'>RSS</a> <img src=/rss.png> <!-- <a href=/rss>RSS</a> -->
            <a href=//social.example/dialog/feed?link=https://example.org/>Share</a>";
        assert_eq!(read(page, ""), [[""; 0]; 2]);
    }
}
