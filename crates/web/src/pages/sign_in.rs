//! Signing in and out.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::access::SESSION_LIFETIME;
use mannerly_engine::serve::Service;

use super::form::Form;
use super::sign_in_query::{Setback, SignInQuery, to_form};
use super::{PageLayout, back, session};
use crate::extract::Query;
use crate::problem::Result;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    next: Option<String>,
    after: Option<Setback>,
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
