//! What becomes of a request that a page makes.

use http::Method;
use http::header::{ACCEPT, ACCESS_CONTROL_REQUEST_METHOD, REFERER};
use mannerly_fetch::{BrowserRequest, ResourceType};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    /// The page waits for the response.
    Load,
    /// The page can be drawn without it, so it is checked later, like any asset.
    Check,
    /// The browser asks whether CORS allows a request, which is ours to decide.
    Allow,
    /// It is not made, and not judged.
    Drop,
}

impl Treatment {
    pub fn of(request: &BrowserRequest) -> Self {
        use ResourceType::{Background, Data, Document, Image, Media, Other, Script, Stylesheet};
        let BrowserRequest { url, method, resource_type, headers, .. } = request;
        let is_the_browsers_own = headers.contains_key("sec-purpose")
            || (*resource_type == Other && url.path() == "/favicon.ico");
        let never_ends = headers.get(ACCEPT).is_some_and(|wanted| wanted == "text/event-stream");
        match (method, resource_type) {
            _ if is_the_browsers_own || never_ends => Self::Drop,
            (&Method::OPTIONS, _) if headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD) => {
                Self::Allow
            }
            (&Method::POST, Data) => Self::Load,
            (&Method::GET | &Method::HEAD, _) => match resource_type {
                // A service worker would answer for the site's other pages.
                _ if headers.contains_key("service-worker") => Self::Check,
                Script | Stylesheet | Data | Other => Self::Load,
                Image | Media => Self::Check,
                Document | Background => Self::Drop,
            },
            _ => Self::Drop,
        }
    }
}

/// Whether a fault of its target is one to mend on the page. A stylesheet has findings of its own.
pub(super) fn is_asset_of_page(request: &BrowserRequest) -> bool {
    let referer = request.headers.get(REFERER).and_then(|referer| referer.to_str().ok());
    let path = referer.and_then(|referer| referer.split('?').next());
    request.body.is_none() && !path.is_some_and(|path| path.ends_with(".css"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_changes_nothing_but_by_a_post_of_its_scripts() {
        let treatment = |method: &str, resource_type| {
            let (url, method) = ("https://e.org/a".parse().unwrap(), method.parse().unwrap());
            let headers = Default::default();
            Treatment::of(&BrowserRequest { url, method, resource_type, headers, body: None })
        };
        assert_eq!(treatment("POST", ResourceType::Data), Treatment::Load);
        assert_eq!(treatment("GET", ResourceType::Image), Treatment::Check);
        assert_eq!(treatment("POST", ResourceType::Background), Treatment::Drop);
        for method in ["PUT", "PATCH", "DELETE", "OPTIONS"] {
            assert_eq!(treatment(method, ResourceType::Data), Treatment::Drop, "{method}");
        }
    }
}
