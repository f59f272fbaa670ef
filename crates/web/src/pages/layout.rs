//! What surrounds every page: the navigation, and the headers that keep it safe.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use mannerly_engine::access::Access;
use mannerly_policy::Time;
use serde::de::DeserializeOwned;

use super::flash::{Flash, FlashKind};
use super::notes::NoteWords;
use super::session;
use crate::app::App;
use crate::problem::Problem;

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

/// What every template knows of the request: who asks for which page, and when.
pub struct PageLayout {
    pub now: Time,
    pub uri: Uri,
    pub signed_in: bool,
    /// What came of the form that was sent.
    flash: Option<Flash>,
    read_only: bool,
    name: String,
}

impl FromRequestParts<App> for PageLayout {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Infallible> {
        let engine = app.service.engine();
        // An error page must show while the database is away.
        let grant = session::grant(parts, &app.service).await.unwrap_or_default();
        Ok(Self {
            now: engine.now(),
            uri: parts.uri.clone(),
            signed_in: grant.is_some(),
            flash: parts.extensions.get().cloned(),
            read_only: grant.is_some_and(|grant| grant.access == Access::ReadOnly),
            name: engine.door().bot().name.clone(),
        })
    }
}

#[derive(Template)]
#[template(path = "layout.html")]
struct WholePage<'a, T: Template> {
    layout: &'a PageLayout,
    root: &'a str,
    title: &'a str,
    content: &'a T,
}

impl PageLayout {
    /// For a search form with a mistake. A fault of the service is passed on instead.
    pub fn with_error(self, error: impl Into<Problem>) -> Result<Self, Problem> {
        let problem = error.into();
        if problem.status >= StatusCode::INTERNAL_SERVER_ERROR {
            return Err(problem);
        }
        Ok(Self { flash: Some(Flash::new(FlashKind::Mistake, problem.detail)), ..self })
    }

    /// The form that was just sent with a mistake, if it is of this type.
    pub fn typed<T: DeserializeOwned>(&self) -> Option<T> {
        self.flash.as_ref()?.typed()
    }

    pub fn render(&self, title: &str, content: &impl Template) -> Response {
        // Relative, since a proxy may serve the public pages below a path.
        let root = &match self.uri.path().matches('/').count() {
            0 | 1 => "./".to_owned(),
            slashes => "../".repeat(slashes - 1),
        };
        let headers = [
            (CONTENT_SECURITY_POLICY, POLICY),
            (REFERRER_POLICY, "same-origin"),
            (CACHE_CONTROL, "no-store"),
        ];
        let page = WholePage { layout: self, root, title, content };
        (headers, Html(page.to_string())).into_response()
    }

    fn sections(&self) -> &'static [(&'static str, &'static str)] {
        if self.signed_in { SECTIONS } else { PUBLIC_SECTIONS }
    }

    fn is_in(&self, section: &str) -> bool {
        self.uri.path().split('/').nth(1) == Some(section)
    }
}
