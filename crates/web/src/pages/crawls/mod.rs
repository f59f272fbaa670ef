mod audit;
pub mod compare;
pub mod crawl;
mod finding_list;
pub mod findings;
pub mod inventory;
pub mod links;
pub mod list;
mod start;
mod trend;

use mannerly_engine::crawl::Crawl;

/// A URL on the crawl's own origin is shown as its path.
fn short<'a>(crawl: &Crawl, url: &'a str) -> &'a str {
    let path = url.strip_prefix(&crawl.url[..url::Position::BeforePath]);
    path.filter(|path| path.starts_with('/')).unwrap_or(url)
}
