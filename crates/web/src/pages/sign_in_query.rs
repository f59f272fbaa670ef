//! What the sign-in page is told, and the redirects that lead to it.

use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::response::Redirect;
use serde::{Deserialize, Serialize};

use super::back;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SignInQuery {
    pub token: Option<String>,
    pub ticket: Option<String>,
    /// The page to go on to.
    pub next: Option<String>,
    pub after: Option<Setback>,
}

/// Why the browser was sent to sign in, if not just to see a page.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setback {
    Refusal,
    UnsentForm,
}

/// Has the browser sign in, and then come back to the page that it was on or asked for.
pub fn ask(request: &Parts) -> Redirect {
    if request.method.is_safe() {
        let page = request.uri.path_and_query().map_or("/", PathAndQuery::as_str);
        to_form((page != "/").then(|| page.to_owned()), None)
    } else if request.uri.path() == "/sign-out" {
        to_form(None, None)
    } else {
        to_form(Some(back::form_page(&request.headers)), Some(Setback::UnsentForm))
    }
}

pub fn to_form(next: Option<String>, after: Option<Setback>) -> Redirect {
    let query = serde_urlencoded::to_string(SignInQuery { next, after, ..SignInQuery::default() });
    Redirect::to(format!("/sign-in?{}", query.unwrap_or_default()).trim_end_matches('?'))
}
