//! Pages that say "not found" with the status 200.

use url::Url;

use super::titles::page_address;
use super::{Likeness, PageFacts, Role, TargetResult};

/// What a site answers with 200 for a URL that it does not have, as far as the crawl has seen.
#[derive(Debug, Clone, Default)]
pub struct ErrorPage {
    likeness: Option<Likeness>,
    /// The start page's address, if it is that page which stands in for all that is missing.
    home: Option<String>,
}

impl ErrorPage {
    pub fn new(likeness: Option<Likeness>, start: Option<&TargetResult>) -> Self {
        let is_like = |page: PageFacts| likeness.is_some_and(|own| own.resembles(page.likeness));
        let home = start.filter(|start| start.page().is_some_and(is_like));
        Self { likeness, home: home.map(|start| page_address(&start.url).to_owned()) }
    }

    /// Whether a reference to `linked`, which ends at `end`, leads to an error page.
    pub fn is_behind(&self, role: Role, linked: &str, end: &TargetResult) -> bool {
        let Some(page) = end.page() else { return false };
        if page.traits.says_not_found {
            return !names_error_page(linked);
        }
        // We learn of the error page at /sitemap.xml, where a site may show its map for people.
        if !self.may_be(page) || names_error_page(linked) || end.url.contains("sitemap") {
            return false;
        }
        // A script may well draw another page at each URL.
        match &self.home {
            // But not in the place of an image, a script or its data.
            _ if role == Role::Asset && !end.is_page => true,
            Some(home) => !page.traits.has_scripts && page_address(&end.url) != home,
            None => !page.traits.is_script_shell,
        }
    }

    /// Whether some link to this page could lead to an error page.
    pub fn may_be(&self, page: PageFacts) -> bool {
        page.traits.says_not_found || self.likeness.is_some_and(|own| own.resembles(page.likeness))
    }
}

/// Whoever links to `/404.html` means it.
fn names_error_page(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let name = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    name.split('.').next() == Some("404")
}
