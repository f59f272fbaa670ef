//! Reading a page as a browser has it, after its scripts have run.

use std::collections::HashMap;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use mannerly_policy::audit::Role;
use url::Url;

use super::ParsedPage;
use crate::references::NO_LINE;
use crate::{Base, Reference, References};

impl ParsedPage {
    /// The lines of `html` are in nobody's editor. So a reference has the line that it has in
    /// `source`, which the server sent, and none if a script made it.
    pub fn rendered(html: &str, headers: &HeaderMap, url: &Url, source: &Self) -> Self {
        let mut headers = headers.clone();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
        let mut page = Self::read(html.as_bytes(), &headers, url);
        page.base = Base::in_encoding(page.base.url().clone(), source.base.encoding_name());

        let (mut lines, mut of_images) = (HashMap::new(), HashMap::new());
        for Reference { role, url, fragment, line, .. } in source.references.iter() {
            lines.entry((role, url, fragment)).or_insert(line);
            if role == Role::Asset {
                of_images.entry(url).or_insert(line);
            }
        }
        let mut references = References::default();
        for found in page.references.iter() {
            let line = lines.get(&(found.role, found.url, found.fragment)).copied();
            references.push(Reference { line: line.unwrap_or(NO_LINE), ..found });
        }
        page.references = references;
        for image in &mut page.unnamed_images {
            let line = image.source.as_deref().and_then(|source| of_images.get(source));
            image.line = line.copied().unwrap_or(NO_LINE);
        }
        for limit in &mut page.cut_short {
            limit.line = NO_LINE;
        }
        page
    }

    /// For a URL that the page asked the browser for, and that its markup may not name.
    pub fn add_reference(&mut self, role: Role, url: &Url) {
        if let Some(reference) = Reference::new(role, url.as_str(), NO_LINE) {
            self.references.push(reference);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_server_sent_has_a_line() {
        let (headers, url) = (HeaderMap::new(), "https://e.org/".parse().unwrap());
        let source = ParsedPage::read(b"\n\n<a href=/sent>", &headers, &url);
        let html = "<meta charset=latin1><a href=/drawn>ü</a><a href=/sent></a>";
        let page = ParsedPage::rendered(html, &headers, &url, &source);
        let found: Vec<_> =
            page.references.iter().map(|link| (link.url, link.text, link.line)).collect();
        assert_eq!(found, [("/drawn", "ü", NO_LINE), ("/sent", "", 3)]);
    }

    #[test]
    fn a_query_is_in_the_encoding_that_the_server_sent() {
        let (headers, url) = (HeaderMap::new(), "https://e.org/".parse().unwrap());
        let source = ParsedPage::read(b"<meta charset=latin1>", &headers, &url);
        let page = ParsedPage::rendered("", &headers, &url, &source);
        assert_eq!(page.base.join("?é").unwrap().query(), Some("%E9"));
    }
}
