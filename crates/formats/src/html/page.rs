use url::Url;

use super::tags::{Attribute, TagName, scan};
use crate::{LinkList, text};

/// A longer title is cut: an unclosed `<title>` holds the whole rest of the page.
const MAX_TITLE_BYTES: usize = 2048;

/// What a crawl takes from a page.
#[derive(Debug, Default)]
pub struct ParsedPage {
    pub title: Option<String>,
    base: Option<String>,
    links: LinkList,
}

impl ParsedPage {
    pub fn read(html: &str) -> Self {
        let mut page = Self::default();
        let title = scan(html, |element, tag| match element {
            TagName::Anchor => page.push(tag.get(Attribute::Href)),
            TagName::Base if page.base.is_none() => {
                page.base = tag.get(Attribute::Href).map(str::to_owned);
            }
            TagName::Meta if tag.has(Attribute::HttpEquiv, "refresh") => {
                page.push(tag.get(Attribute::Content).and_then(refresh_target));
            }
            _ => {}
        });
        page.title = title.map(|title| tidy(&title)).filter(|title| !title.is_empty());
        page
    }

    /// What the links are relative to, on a page that came from `url`.
    pub fn base(&self, url: &Url) -> Url {
        resolve_base(self.base.as_deref(), url)
    }

    /// The targets of `<a>`, `<area>` and meta refresh in document order, without their fragments.
    pub fn links(&self) -> impl ExactSizeIterator<Item = &str> {
        self.links.iter()
    }

    pub fn into_links(self) -> LinkList {
        self.links
    }

    fn push(&mut self, link: Option<&str>) {
        let Some(link) = link else { return };
        self.links.push(link.split_once('#').map_or(link, |(target, _)| target));
    }
}

pub(super) fn resolve_base(base: Option<&str>, url: &Url) -> Url {
    let base = base.and_then(|base| url.join(base).ok());
    base.filter(|base| !base.cannot_be_a_base()).unwrap_or_else(|| url.clone())
}

/// The URL of `5; url='/next'`.
// https://html.spec.whatwg.org/multipage/semantics.html#shared-declarative-refresh-steps
fn refresh_target(content: &str) -> Option<&str> {
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = rest.strip_prefix([';', ',', ' '])?.trim_start_matches([';', ',', ' ']);
    let target = match rest.split_once('=') {
        Some((name, target)) if name.trim().eq_ignore_ascii_case("url") => target.trim_start(),
        _ => rest,
    };
    let target = match target.chars().next()? {
        quote @ ('"' | '\'') => target[1..].split(quote).next()?,
        _ => target,
    };
    Some(target.trim())
}

fn tidy(title: &str) -> String {
    let mut title = text::one_line(title);
    title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES));
    title
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(html: &str) -> Vec<String> {
        ParsedPage::read(html).links().map(str::to_owned).collect()
    }

    #[test]
    fn finds_links_however_they_are_written() {
        let html = r#"<A class=x HREF=one>1</A><area href = ' two#top '>
            <a download href="three?a=1&amp;b=2&copy=3" href="second">
            <noscript><a href="four"></a></noscript><script src="s.js"/><a name="x"><a href=five>"#;
        assert_eq!(links(html), ["one", "two", "three?a=1&b=2&copy=3", "four", "five"]);
    }

    #[test]
    fn what_only_looks_like_a_link_is_none() {
        let html = r#"<!-- <a href=a> --><script>"</b><a href=b>"</script><img src=c href=d>
            <textarea><a href=e></textarea><p title="<a href=f>"><link href=g></a href=h>"#;
        assert_eq!(links(html), [""; 0]);
    }

    #[test]
    fn reads_each_form_of_meta_refresh() {
        for content in ["0;url=/a?b=c", "5; URL = '/a?b=c'", "0.5, /a?b=c", "1 ; url=/a?b=c "] {
            let html = format!(r#"<meta content="{content}" http-equiv="Refresh">"#);
            assert_eq!(links(&html), ["/a?b=c"], "{content}");
        }
        assert_eq!(links("<meta http-equiv=refresh content=30>"), [""; 0]);
    }

    #[test]
    fn the_first_base_holds_for_all_links() {
        let page =
            ParsedPage::read("<a href=x><base target=_top><base href=/docs/><base href=/other/>");
        let base = page.base(&"https://example.org/a/b".parse().unwrap());
        assert_eq!(base.as_str(), "https://example.org/docs/");
    }

    #[test]
    fn the_title_is_one_line_of_text_and_not_that_of_an_svg() {
        let html =
            "<svg><title>Icon</title></svg><title>\n Q &amp; <b>A\x1b</title><title>2</title>";
        assert_eq!(ParsedPage::read(html).title.as_deref(), Some("Q & <b>A"));
        assert_eq!(ParsedPage::read("<title> </title>").title, None);
    }
}
