//! Refuses a page whose extraction would take far more time, memory or stack than an article's should.

use dom_query::Document;

use super::error::ArticleError::{self, TooCostly};
use crate::feed::TreeSize;

/// As in Chromium.
const MAX_DEPTH: usize = 512;
/// The extractor looks at each node once for each of its ancestors.
const MAX_SUMMED_DEPTHS: usize = 2_000_000;
/// It compares each heading with the page's title.
const MAX_COMPARED_BYTES: usize = 10_000_000;

pub(super) fn parse_if_affordable(html: &str) -> Result<Document, ArticleError> {
    if TreeSize::of(html, 0) == TreeSize::Excessive {
        return Err(TooCostly("too much markup, or markup that is too tangled"));
    }
    let page = Document::from(html);
    check_nesting(&page)?;
    let headings = page.select("h1, h2").length();
    if longest_possible_title(&page).saturating_mul(headings) > MAX_COMPARED_BYTES {
        return Err(TooCostly("a very long title, and many headings"));
    }
    Ok(page)
}

fn check_nesting(page: &Document) -> Result<(), ArticleError> {
    let mut unvisited = vec![(page.root(), 0)];
    let mut summed_depths = 0;
    while let Some((node, depth)) = unvisited.pop() {
        summed_depths += depth;
        if depth > MAX_DEPTH || summed_depths > MAX_SUMMED_DEPTHS {
            return Err(TooCostly("elements that are nested too deeply"));
        }
        unvisited.extend(node.children_it(false).map(|child| (child, depth + 1)));
    }
    Ok(())
}

fn longest_possible_title(page: &Document) -> usize {
    let in_text = page.select("title, h1").iter().map(|tag| tag.text().len()).max();
    let in_meta = page.select("meta").iter().map(|tag| tag.attr_or("content", "").len()).max();
    in_text.max(in_meta).unwrap_or(0)
}
