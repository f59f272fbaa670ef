use std::collections::HashSet;

use url::Url;

use super::page::resolve_base;
use super::tags::{Attribute, Element, scan};
use crate::urls;

/// What a page's `<link>` elements say about feeds, each list in document order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Discovered {
    /// The `rel=alternate` links whose type could be a feed's. Only fetching one tells.
    pub feeds: Vec<Url>,
    pub hubs: Vec<Url>,
    /// `rel=self`: the topic to name to a hub.
    pub topic: Option<Url>,
}

/// Reads the `<link>` elements of the page that came from `url`.
pub fn discover(html: &str, url: &Url) -> Discovered {
    let (mut base, mut feeds, mut hubs, mut topics) = (None, Vec::new(), Vec::new(), Vec::new());
    scan(html, |element, tag| {
        let Some(href) = tag.get(Attribute::Href) else { return };
        let has_rel = |wanted: &str| {
            let mut relations = tag.get(Attribute::Rel).unwrap_or_default().split_whitespace();
            relations.any(|relation| relation.eq_ignore_ascii_case(wanted))
        };
        match element {
            Element::Base if base.is_none() => base = Some(href.to_owned()),
            Element::Link if has_rel("hub") => hubs.push(href.to_owned()),
            Element::Link if has_rel("self") => topics.push(href.to_owned()),
            Element::Link
                if has_rel("alternate") && tag.get(Attribute::Type).is_some_and(is_feed_type) =>
            {
                feeds.push(href.to_owned());
            }
            _ => {}
        }
    });
    let base = resolve_base(base.as_deref(), url);
    Discovered {
        feeds: resolve(&base, &feeds),
        hubs: resolve(&base, &hubs),
        topic: resolve(&base, &topics).into_iter().next(),
    }
}

fn is_feed_type(media_type: &str) -> bool {
    let media_type = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    matches!(
        subtype.trim_start_matches("x-"),
        "rss+xml" | "atom+xml" | "rdf+xml" | "feed+json" | "rss" | "atom" | "xml" | "json"
    )
}

fn resolve(base: &Url, links: &[String]) -> Vec<Url> {
    let mut seen = HashSet::new();
    links
        .iter()
        .filter(|link| !link.is_empty())
        // In brackets, since a link ends where its attribute does, even in a comma.
        .filter_map(|link| urls::typed(&format!("<{}>", base.join(link).ok()?)).ok())
        .filter(|url| seen.insert(url.clone()))
        .collect()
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
}
