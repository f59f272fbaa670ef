//! Sitemaps (<https://www.sitemaps.org/protocol.html>): XML, indexes, feeds or text.

use std::borrow::Cow;

use crate::{LinkList, feed, text, xml};

const ROOTS: [&str; 5] = ["urlset", "sitemapindex", "rss", "RDF", "feed"];
/// The protocol allows 50,000 of either, but real sitemaps list more pages.
pub const MOST_PAGES: usize = 1_000_000;
pub const MOST_SITEMAPS: usize = 50_000;
/// Room for over three million elements. The protocol's 50 MB hold about two million at most.
const TREE_MEMORY: usize = 256 << 20;
/// For a longer document, which only a raised limit on downloads lets in.
const TREE_MEMORY_PER_BYTE: usize = 4;

/// The URLs that a sitemap lists, as written, so perhaps relative.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ParsedSitemap {
    pub pages: LinkList,
    pub sitemaps: LinkList,
    /// It lists more than [`MOST_PAGES`] or [`MOST_SITEMAPS`], and the rest are left out.
    pub is_cut_short: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SitemapError {
    #[error("it is {0}")]
    Encoding(#[from] text::WideEncoding),
    #[error("it is {0}")]
    NotASitemap(#[from] xml::XmlError),
    #[error("it has millions of XML elements, more than a sitemap can have; split it into several")]
    TooManyElements,
}

impl ParsedSitemap {
    pub fn parse(bytes: &[u8], max_depth: usize) -> Result<Self, SitemapError> {
        let text =
            text::decode_file(bytes, None, |head| xml::declared_encoding(head, &ROOTS))?.text;
        let memory = TREE_MEMORY.max(bytes.len().saturating_mul(TREE_MEMORY_PER_BYTE));
        let limits = xml::TreeLimits { memory, ..xml::TreeLimits::of_depth(max_depth) };
        match xml::Tree::parse_within(&text, &ROOTS, limits) {
            Ok(tree) if tree.root().is("urlset") || tree.root().is("sitemapindex") => {
                Ok(Self::of_tree(&tree))
            }
            Ok(tree) => Ok(Self::of_feed(&tree)),
            Err(other @ xml::XmlError::NoMarkup(_)) => Self::of_lines(&text).ok_or(other.into()),
            Err(xml::XmlError::TooLong) => Err(SitemapError::TooManyElements),
            Err(other) => Err(other.into()),
        }
    }

    fn of_tree(tree: &xml::Tree) -> Self {
        let (pages, has_more_pages) = first(locations(tree, "url"), MOST_PAGES);
        let (sitemaps, has_more_sitemaps) = first(locations(tree, "sitemap"), MOST_SITEMAPS);
        Self { pages, sitemaps, is_cut_short: has_more_pages || has_more_sitemaps }
    }

    fn of_feed(tree: &xml::Tree) -> Self {
        let (pages, is_cut_short) = first(feed::entry_pages(tree.root()).into_iter(), MOST_PAGES);
        Self { pages, is_cut_short, ..Self::default() }
    }

    fn of_lines(text: &str) -> Option<Self> {
        let is_url = |line: &&str| ["http://", "https://", "/"].iter().any(|s| line.starts_with(s));
        let lines = text.split(['\r', '\n']).map(str::trim).filter(is_url);
        let (pages, is_cut_short) = first(lines, MOST_PAGES);
        (!pages.is_empty()).then(|| Self { pages, is_cut_short, ..Self::default() })
    }
}

fn locations<'a>(tree: &'a xml::Tree, kind: &str) -> impl Iterator<Item = Cow<'a, str>> {
    let items = tree.root().children().filter(move |item| item.is(kind));
    let locations = items.filter_map(|item| item.child("loc")).filter(|loc| loc.is_closed());
    locations.map(|loc| loc.text()).filter(|url| !url.trim().is_empty())
}

/// Also returns whether there are more.
fn first(mut urls: impl Iterator<Item = impl AsRef<str>>, most: usize) -> (LinkList, bool) {
    let mut list = LinkList::default();
    for url in urls.by_ref().take(most) {
        list.push(url.as_ref().trim());
    }
    (list, urls.next().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGES: &str = r#"<?xml version="1.0"?>
        <urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
          <url><image:image><image:loc>/a.png</image:loc></image:image><loc> /a?b&amp;c </loc></url>
          <url><loc><![CDATA[https://example.org/b]]></loc></url>
          <url><loc>/c?d=1&copy=2</loc></url>
          <url><loc>/cut-sh"#;

    fn parse(bytes: &[u8]) -> Result<ParsedSitemap, SitemapError> {
        ParsedSitemap::parse(bytes, xml::MAX_DEPTH)
    }

    fn pages(bytes: &[u8]) -> Vec<String> {
        parse(bytes).unwrap().pages.iter().map(str::to_owned).collect()
    }

    #[test]
    fn what_is_past_the_limit_is_left_out() {
        for (lines, is_cut_short) in [(MOST_PAGES, false), (MOST_PAGES + 1, true)] {
            let sitemap = parse("/\n".repeat(lines).as_bytes()).unwrap();
            assert_eq!((sitemap.pages.len(), sitemap.is_cut_short), (MOST_PAGES, is_cut_short));
        }
    }

    #[test]
    fn the_densest_sitemap_that_the_protocol_allows_is_read() {
        let images = "<i:image><i:loc>http://a.io/b</i:loc></i:image>".repeat(20);
        let other_language = "<x:link rel='alternate' hreflang='de' href='http://a.io/de'/>";
        let page = format!("<url><loc>http://a.io/</loc>{other_language}{images}</url>");
        // The control character makes the reader copy the text.
        let sitemap = format!("<urlset>\u{1}{}</urlset>", page.repeat(50_000));
        assert!(sitemap.len() > 50_000_000);
        assert_eq!(parse(sitemap.as_bytes()).unwrap().pages.len(), 50_000);
    }

    #[test]
    fn reads_the_pages_that_are_whole() {
        let pages = pages(PAGES.as_bytes());
        assert_eq!(pages, ["/a?b&c", "https://example.org/b", "/c?d=1&copy=2"]);
    }

    #[test]
    fn reads_an_index_and_a_text_file() {
        let index = b"<sitemapindex><sitemap><loc>one.xml</loc></sitemap></sitemapindex>";
        assert_eq!(Vec::from_iter(parse(index).unwrap().sitemaps.iter()), ["one.xml"]);
        let text = "\u{feff}https://example.org/a \r\n\r\n# note\r\n/b";
        let pages = pages(text.as_bytes());
        assert_eq!(pages, ["https://example.org/a", "/b"]);
    }

    #[test]
    fn the_entries_of_a_feed_are_its_pages() {
        let rss = r#"<rss><channel><link>https://example.org/</link>
            <item><link>https://example.org/a?b&amp;c</link><enclosure url="/a.mp3"/></item>
            <item><guid>/b</guid></item><item><title>No page</title></item><item><link>/cut-sh"#;
        assert_eq!(pages(rss.as_bytes()), ["https://example.org/a?b&c", "/b"]);
        let atom = r#"<feed xmlns="http://www.w3.org/2005/Atom"><link rel="self" href="/feed"/>
            <entry><link rel="edit" href="/edit"/><link href="a"/></entry>
            <entry xml:base="https://example.org/news/"><link href="b"/></entry></feed>"#;
        assert_eq!(pages(atom.as_bytes()), ["a", "https://example.org/news/b"]);
        let rdf = "<rdf:RDF><channel/><item><link>/a</link></item></rdf:RDF>";
        assert_eq!(pages(rdf.as_bytes()), ["/a"]);
    }

    #[test]
    fn a_page_in_its_place_is_no_sitemap() {
        for other in ["<!doctype html><p>\nhttps://example.org/\n", "Not found", ""] {
            assert!(matches!(parse(other.as_bytes()), Err(SitemapError::NotASitemap(_))));
        }
    }

    #[test]
    fn it_is_read_in_the_encoding_that_it_declares_and_none_is_guessed() {
        let latin = b"<?xml version='1.0' encoding='latin1'?><urlset><url><loc>/\xe9</loc></url>";
        assert_eq!(pages(latin), ["/é"]);
        let wide: Vec<u8> = PAGES.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(matches!(parse(&wide), Err(SitemapError::Encoding(_))));
    }
}
