mod accessibility;
mod encodings;
mod places;
mod references;
mod traits;

use mannerly_policy::audit::{PageTraits, Role};

use super::ParsedPage;
use crate::headers::tests::headers;

const HTML: &str = "Content-Type: text/html";

fn response(body: impl AsRef<[u8]>, header_lines: &[&str]) -> ParsedPage {
    let url = "https://example.org/dir/page".parse().unwrap();
    ParsedPage::read(body.as_ref(), &headers(header_lines), &url)
}

fn page(html: &str) -> ParsedPage {
    response(html, &[HTML])
}

fn traits(html: &str) -> PageTraits {
    page(html).traits
}

/// The URLs of a page whose references all have this role, with spaces between them.
fn urls(html: &str, role: Role) -> String {
    let references = page(html).references;
    for reference in references.iter() {
        assert_eq!(reference.role, role, "{reference:?}");
    }
    Vec::from_iter(references.iter().map(|reference| reference.url)).join(" ")
}
