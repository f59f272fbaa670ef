//! Signing in and out.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::access::SESSION_LIFETIME;
use mannerly_engine::serve::Service;
use serde::{Deserialize, Serialize};

use super::form::Form;
use super::{PageLayout, back, session};
use crate::extract::Query;
use crate::problem::Result;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SignInQuery {
    token: Option<String>,
    ticket: Option<String>,
    /// The page to go on to.
    next: Option<String>,
    after: Option<Setback>,
}

/// Why the browser was sent to sign in, if not just to see a page.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Setback {
    Refusal,
    UnsentForm,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    next: Option<String>,
    after: Option<Setback>,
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

fn to_form(next: Option<String>, after: Option<Setback>) -> Redirect {
    let query = serde_urlencoded::to_string(SignInQuery { next, after, ..SignInQuery::default() });
    Redirect::to(format!("/sign-in?{}", query.unwrap_or_default()).trim_end_matches('?'))
}

pub async fn by_link(
    State(service): State<Service>,
    layout: PageLayout,
    headers: HeaderMap,
    Query(query): Query<SignInQuery>,
) -> Result<Response> {
    if query.token.is_none() && query.ticket.is_none() {
        return Ok(layout.render("Sign in", &SignInPage { next: query.next, after: query.after }));
    }
    Ok(start_session(&service, &headers, &query).await?.unwrap_or_else(|| {
        let page = SignInPage { next: query.next, after: Some(Setback::Refusal) };
        (StatusCode::FORBIDDEN, layout.render("Sign in", &page)).into_response()
    }))
}

pub async fn by_form(
    State(service): State<Service>,
    headers: HeaderMap,
    Form(form): Form<SignInQuery>,
) -> Result<Response> {
    let started = start_session(&service, &headers, &form).await?;
    Ok(started.unwrap_or_else(|| to_form(form.next, Some(Setback::Refusal)).into_response()))
}

/// `None` if what was offered opens nothing.
async fn start_session(
    service: &Service,
    headers: &HeaderMap,
    offer: &SignInQuery,
) -> Result<Option<Response>> {
    let authenticator = service.authenticator();
    let grant = match (&offer.token, &offer.ticket) {
        (Some(token), _) => authenticator.token(token.trim()).await?,
        (None, Some(ticket)) => authenticator.ticket(ticket).await?,
        (None, None) => None,
    };
    let Some(grant) = grant else { return Ok(None) };
    let id = authenticator.start_session(grant).await?;
    let cookie = session::cookie(headers, id.reveal(), SESSION_LIFETIME);
    let next = back::local(offer.next.as_deref().unwrap_or("/"));
    Ok(Some(([(SET_COOKIE, cookie)], Redirect::to(&next)).into_response()))
}

pub async fn sign_out(State(service): State<Service>, headers: HeaderMap) -> Result<Response> {
    if let Some(id) = session::session_id(&headers) {
        service.authenticator().end_session(&id).await?;
    }
    let cookie = session::cookie(&headers, "", Duration::ZERO);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/sign-in")).into_response())
}
