//! What a crawl and its URLs are called, and which of them may be links.

use mannerly_engine::crawl::{Crawl, Finding, without_placeholder};
use url::{Position, Url};

/// A report may have thousands of links.
const LONGEST_LINK: usize = 2048;

/// The folder as it was typed, or the start URL.
pub fn subject(crawl: &Crawl) -> &str {
    crawl.folder.as_deref().unwrap_or(crawl.url.as_str())
}

/// A URL on the crawl's own origin is shown as its path, as is one in a folder with no address.
pub fn short<'a>(crawl: &Crawl, url: &'a str) -> &'a str {
    let path = url.strip_prefix(&crawl.url[..Position::BeforePath]);
    path.filter(|path| path.starts_with('/')).unwrap_or(without_placeholder(url))
}

/// `file:line` in a folder, and else the page.
pub fn place(finding: &Finding) -> String {
    match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => finding.place().to_owned(),
    }
}

pub fn short_place(crawl: &Crawl, finding: &Finding) -> String {
    short(crawl, &place(finding)).to_owned()
}

/// The line, unless the place has it already.
pub fn line_beside_place(finding: &Finding) -> Option<u32> {
    if finding.file.is_some() { None } else { finding.line }
}

/// `None` unless a browser can open it on the web.
pub fn link(url: &str) -> Option<Url> {
    let url = Url::parse(url).ok()?;
    let is_on_the_web = matches!(url.scheme(), "http" | "https")
        && !url.host_str()?.trim_end_matches('.').ends_with(".invalid");
    (is_on_the_web && url.as_str().len() <= LONGEST_LINK).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_the_web_is_a_link() {
        assert!(link("https://example.org/a#b").is_some());
        for url in [
            "javascript:alert(1)",
            "file:///etc/passwd",
            "htp://example.org/",
            "http://exa mple/",
            "http://folder.invalid/a",
            "https://folder.invalid:8443/a",
            "/a",
        ] {
            assert_eq!(link(url), None, "{url}");
        }
    }
}
