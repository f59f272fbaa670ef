//! Sitemaps (<https://www.sitemaps.org/protocol.html>): XML, indexes or text.

use crate::{text, xml};

const ROOTS: [&str; 2] = ["urlset", "sitemapindex"];

/// The URLs that a sitemap lists, as written, so perhaps relative.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ParsedSitemap {
    pub pages: Vec<String>,
    pub sitemaps: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SitemapError {
    #[error("it is {0}")]
    Encoding(#[from] text::WideEncoding),
    #[error("it is {0}")]
    NotASitemap(#[from] xml::XmlError),
}

impl ParsedSitemap {
    pub fn parse(bytes: &[u8], max_depth: usize) -> Result<Self, SitemapError> {
        let text =
            text::decode_file(bytes, None, |head| xml::declared_encoding(head, &ROOTS))?.text;
        match xml::Tree::parse(&text, &ROOTS, max_depth) {
            Ok(tree) => {
                Ok(Self { pages: locations(&tree, "url"), sitemaps: locations(&tree, "sitemap") })
            }
            Err(other @ xml::XmlError::NoMarkup(_)) => Self::of_lines(&text).ok_or(other.into()),
            Err(other) => Err(other.into()),
        }
    }

    fn of_lines(text: &str) -> Option<Self> {
        let is_url = |line: &&str| ["http://", "https://", "/"].iter().any(|s| line.starts_with(s));
        let pages: Vec<String> =
            text.split(['\r', '\n']).map(str::trim).filter(is_url).map(str::to_owned).collect();
        if pages.is_empty() { None } else { Some(Self { pages, sitemaps: Vec::new() }) }
    }
}

fn locations(tree: &xml::Tree, kind: &str) -> Vec<String> {
    let items = tree.root().children().filter(|item| item.is(kind));
    let locations = items.filter_map(|item| item.child("loc")).filter(|loc| loc.is_closed());
    locations.map(|loc| loc.text().trim().to_owned()).filter(|url| !url.is_empty()).collect()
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

    #[test]
    fn reads_the_pages_that_are_whole() {
        let pages = parse(PAGES.as_bytes()).unwrap().pages;
        assert_eq!(pages, ["/a?b&c", "https://example.org/b", "/c?d=1&copy=2"]);
    }

    #[test]
    fn reads_an_index_and_a_text_file() {
        let index = b"<sitemapindex><sitemap><loc>one.xml</loc></sitemap></sitemapindex>";
        assert_eq!(parse(index).unwrap().sitemaps, ["one.xml"]);
        let text = "\u{feff}https://example.org/a \r\n\r\n# note\r\n/b";
        let pages = parse(text.as_bytes()).unwrap().pages;
        assert_eq!(pages, ["https://example.org/a", "/b"]);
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
        assert_eq!(parse(latin).unwrap().pages, ["/é"]);
        let wide: Vec<u8> = PAGES.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(matches!(parse(&wide), Err(SitemapError::Encoding(_))));
    }
}
