//! The article in a web page, without the menus, teasers and comments around it.
//!
//! dom_smoothie, a port of Firefox's reader view, finds it.

mod clutter;
#[cfg(test)]
mod corpus;
mod cost;
mod error;
mod shield;
#[cfg(test)]
mod tests;
mod words;

use dom_query::Document;
use dom_smoothie::{Config, Readability};
use url::Url;

pub use error::ArticleError;

use crate::feed::Html;
use crate::text::decode_html;
use crate::urls;

/// About two sentences. A sign-in form, a bot check or the shell of a script has less.
const FEWEST_TEXT_BYTES: usize = 150;

/// The article of the page at `url`, as sanitised HTML with its links resolved.
pub fn extract(body: &[u8], content_type: Option<&str>, url: &Url) -> Result<String, ArticleError> {
    let page = cost::parse_if_affordable(&decode_html(body, content_type).text)?;
    let base = take_base(&page, url);
    shield::hide_names(&page);
    let config = Config { keep_classes: true, disable_json_ld: true, ..Config::default() };
    let found = Readability::with_document(page, None, Some(config))
        .and_then(|mut readability| readability.parse())
        .map_err(|_| ArticleError::NoArticle)?;

    let article = Document::fragment(found.content);
    shield::restore_ids(&article);
    clutter::remove(&article);
    if !is_prose(&article) {
        return Err(ArticleError::NoArticle);
    }
    // The extractor wraps the article in an element of its own.
    let content = article.select_single("div").inner_html();
    Ok(Html::new(content.trim().to_owned(), Some(&base)).sanitize())
}

/// Removes `<base>`, so that links are resolved by the sanitiser alone, as those of entries are.
fn take_base(page: &Document, url: &Url) -> Url {
    let tags = page.select("base[href]");
    let named = tags.attr("href").and_then(|href| url.join(&href).ok());
    tags.remove();
    named.filter(urls::is_web).unwrap_or_else(|| url.clone())
}

fn is_prose(article: &Document) -> bool {
    let all = words::bytes_in(&article.root());
    let linked: usize = article.select("a[href]").nodes().iter().map(words::bytes_in).sum();
    let plain = all.saturating_sub(linked);
    plain >= FEWEST_TEXT_BYTES && plain * 4 >= all
}
