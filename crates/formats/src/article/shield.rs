//! The extractor drops whatever has a class or an id such as `comment` or `social`. In code and in
//! headings those are the author's words, and say nothing of the page's layout.

use dom_query::Document;

const HEADINGS: &str = "h2, h3, h4, h5, h6";
const HIDDEN_ID: &str = "data-mannerly-id";

pub(super) fn hide_names(page: &Document) {
    page.select("pre [class]:not([class*='lang'])").remove_attr("class");
    rename_attribute(page, "id", HIDDEN_ID);
}

/// Links within the article lead to them.
pub(super) fn restore_ids(article: &Document) {
    rename_attribute(article, HIDDEN_ID, "id");
}

fn rename_attribute(document: &Document, old: &str, new: &str) {
    for heading in document.select(HEADINGS).nodes() {
        if let Some(value) = heading.attr(old) {
            heading.remove_attr(old);
            heading.set_attr(new, &value);
        }
    }
}
