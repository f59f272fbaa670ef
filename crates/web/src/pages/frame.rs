//! What surrounds every page: the navigation, and the headers that keep it safe.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use mannerly_engine::access::Access;
use mannerly_policy::Time;

use super::session;
use crate::app::App;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; \
                      frame-ancestors 'none'";

const PUBLIC_SECTIONS: &[(&str, &str)] = &[("bot", "For publishers"), ("validator", "Validator")];
const SECTIONS: &[(&str, &str)] = &[
    ("", "Overview"),
    ("feeds", "Feeds"),
    ("crawls", "Crawls"),
    ("sites", "Sites"),
    ("validator", "Validator"),
];

/// Who asks for which page, and when.
pub struct Frame {
    pub now: Time,
    pub uri: Uri,
    pub signed_in: bool,
    read_only: bool,
    name: String,
}

impl FromRequestParts<App> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Infallible> {
        let engine = app.service.engine();
        // An error page must show while the database is away.
        let grant = session::grant(parts, &app.service).await.unwrap_or_default();
        Ok(Self {
            now: engine.now(),
            uri: parts.uri.clone(),
            signed_in: grant.is_some(),
            read_only: grant.is_some_and(|grant| grant.access == Access::ReadOnly),
            name: engine.door().bot().name.clone(),
        })
    }
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Framed<'a, T: Template> {
    frame: &'a Frame,
    root: &'a str,
    title: &'a str,
    content: &'a T,
}

impl Frame {
    pub fn around(&self, title: &str, content: &impl Template) -> Page {
        // Relative, since a proxy may serve the public pages below a path.
        let root = &match self.uri.path().matches('/').count() {
            0 | 1 => "./".to_owned(),
            slashes => "../".repeat(slashes - 1),
        };
        Page(Framed { frame: self, root, title, content }.to_string())
    }

    fn sections(&self) -> &'static [(&'static str, &'static str)] {
        if self.signed_in { SECTIONS } else { PUBLIC_SECTIONS }
    }

    fn is_in(&self, section: &str) -> bool {
        self.uri.path().split('/').nth(1) == Some(section)
    }
}

pub struct Page(String);

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_SECURITY_POLICY, POLICY),
            (REFERRER_POLICY, "same-origin"),
            (CACHE_CONTROL, "no-store"),
        ];
        (headers, Html(self.0)).into_response()
    }
}
