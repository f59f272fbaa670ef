//! The way back to a page. It never leads off the service, whatever a request claims.

use axum::http::HeaderMap;
use axum::http::header::REFERER;
use url::{Position, Url};

use crate::extract::header;

/// The page that sent a form, or the overview if the browser does not say.
pub fn form_page(headers: &HeaderMap) -> String {
    let referer = header(headers, REFERER).and_then(|referer| Url::parse(referer).ok());
    local(referer.as_ref().map_or("/", |url| &url[Position::BeforePath..Position::AfterQuery]))
}

/// `path` if a browser would take it for one on this host, and else the overview.
pub fn local(path: &str) -> String {
    let names_host = path.starts_with("//") || path.starts_with("/\\");
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic());
    if path.starts_with('/') && !names_host && is_plain { path.to_owned() } else { "/".to_owned() }
}
