use itertools::Itertools;
use url::Url;

use super::names::{Attribute, Element};
use super::scanner::start_tags;
use crate::base::resolve_base;
use crate::urls;

/// What marks a feed of comments, in the languages that blogs most often have.
const COMMENT_WORDS: [&str; 9] = [
    "comment",
    "comments",
    "commentaires",
    "comentarios",
    "comentários",
    "commenti",
    "kommentar",
    "kommentare",
    "комментариев",
];

/// For each list. Each link becomes a copy of the base, and only the first few are ever tried.
pub(super) const MAX_LINKS: usize = 1000;

/// What a page's `<link>` elements say about feeds, each list in document order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Discovered {
    /// The `rel=alternate` links whose type could be a feed's. Only fetching one tells.
    /// Feeds of comments come last.
    pub feeds: Vec<Url>,
    pub hubs: Vec<Url>,
    /// `rel=self`: the topic to name to a hub.
    pub topic: Option<Url>,
}

/// Reads the `<link>` elements of the page that came from `url`.
pub fn discover(html: &str, url: &Url) -> Discovered {
    let mut base = None;
    let mut feeds = Vec::new();
    let mut hubs = Vec::new();
    let mut topics = Vec::new();
    start_tags(html, |tag| {
        let Some(href) = tag.get(Attribute::Href) else { return };
        let has_rel = |wanted| tag.lists(Attribute::Rel, &[wanted]);
        let is_feed = || tag.get(Attribute::Type).is_some_and(|kind| is_feed_type(&kind));
        match tag.element {
            _ if href.len() > urls::MAX_LENGTH => {}
            Element::Base if base.is_none() => base = Some(href),
            Element::Link if has_rel("hub") => hubs.push(href.into_owned()),
            Element::Link if has_rel("self") => topics.push(href.into_owned()),
            Element::Link if has_rel("alternate") && is_feed() => {
                let title = tag.get(Attribute::Title).unwrap_or_default();
                feeds.push(((names_comments(&href), names_comments(&title)), href.into_owned()));
            }
            _ => {}
        }
    });
    // The URL counts first, since the site's own name may stand in every title.
    feeds.sort_by_key(|&(is_of_comments, _)| is_of_comments);
    let feeds: Vec<_> = feeds.into_iter().map(|(_, href)| href).collect();
    let base = resolve_base(base.as_deref(), url);
    Discovered {
        feeds: resolve(&base, &feeds),
        hubs: resolve(&base, &hubs),
        topic: resolve(&base, &topics).into_iter().next(),
    }
}

pub(super) fn names_comments(text: &str) -> bool {
    let text = text.to_lowercase();
    text.split(|letter: char| !letter.is_alphabetic()).any(|word| COMMENT_WORDS.contains(&word))
}

pub(super) fn is_feed_type(media_type: &str) -> bool {
    let media_type = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    matches!(
        subtype.trim_start_matches("x-"),
        "rss+xml" | "atom+xml" | "rdf+xml" | "feed+json" | "rss" | "atom" | "xml" | "json"
    )
}

fn resolve(base: &Url, links: &[String]) -> Vec<Url> {
    links
        .iter()
        .take(MAX_LINKS)
        .filter(|link| !link.is_empty())
        .filter_map(|link| web_url(base, link))
        .unique()
        .collect()
}

/// A `feed:` link becomes `https`.
pub(super) fn web_url(base: &Url, link: &str) -> Option<Url> {
    urls::parse_typed_whole(base.join(link).ok()?.as_str()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_feeds_hubs_and_the_topic() {
        let html = r#"<base href="/blog/">
            <link rel=alternate hreflang=de href=/de/>
            <link rel=alternate type=application/json+oembed href=/oembed>
            <link rel=alternate type=application/json href=/search.json>
            <LINK REL="home Alternate" TYPE="Application/RSS+XML; charset=utf-8" HREF="rss?a&amp;b">
            <link rel=alternate type=application/rss+xml href="rss?a&b">
            <link rel=alternate type=application/atom+xml href="feed://example.net/atom">
            <link rel=alternate type=application/atom+xml href="javascript:feed()">
            <link rel=hub href=//hub.example/><link rel=self href=.>"#;
        let found = discover(html, &"https://example.org/".parse().unwrap());
        let feeds: Vec<_> = found.feeds.iter().map(Url::as_str).collect();
        assert_eq!(
            feeds,
            [
                "https://example.org/search.json",
                "https://example.org/blog/rss?a&b",
                "https://example.net/atom"
            ]
        );
        assert_eq!(found.hubs, ["https://hub.example/".parse().unwrap()]);
        assert_eq!(found.topic.unwrap().as_str(), "https://example.org/blog/");
    }

    #[test]
    fn feeds_of_comments_come_last() {
        let links = [
            ("/?feed=comments-rss2", "Notes"),
            ("/hello/feed", "Notes » Hello Comments Feed"),
            ("/commentary/feed", "Commentary"),
        ];
        let link = |(href, title)| {
            format!("<link rel=alternate type=application/rss+xml href={href} title='{title}'>")
        };
        let found = discover(&links.map(link).concat(), &"https://example.org".parse().unwrap());
        let paths: Vec<_> = found.feeds.iter().map(Url::path).collect();
        assert_eq!(paths, ["/commentary/feed", "/hello/feed", "/"]);
    }
}
