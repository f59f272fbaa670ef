//! Signing in, and keeping other sites from acting for whoever has.

use std::time::Duration;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::access::{Grant, SESSION_LIFETIME};
use mannerly_engine::serve::Service;
use serde::Deserialize;

use super::Frame;
use super::form::Form;
use super::problems::accepts;
use crate::auth;
use crate::extract::Query;
use crate::problem::{Problem, Result};

/// What a request's cookie was found to open. Several layers ask, and the first one looks it up.
#[derive(Clone, Copy)]
struct Session(Option<Grant>);

#[derive(Deserialize)]
pub struct Offer {
    token: Option<String>,
    ticket: Option<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    refused: bool,
}

pub async fn by_link(
    State(service): State<Service>,
    frame: Frame,
    headers: HeaderMap,
    Query(offer): Query<Offer>,
) -> Result<Response> {
    let authenticator = service.authenticator();
    let grant = match (offer.token, offer.ticket) {
        (Some(token), _) => authenticator.token(token.trim()).await?,
        (None, Some(ticket)) => authenticator.ticket(&ticket).await?,
        (None, None) => {
            return Ok(frame.around("Sign in", &SignInPage { refused: false }).into_response());
        }
    };
    let Some(grant) = grant else {
        let page = frame.around("Sign in", &SignInPage { refused: true });
        return Ok((StatusCode::FORBIDDEN, page).into_response());
    };
    let session = authenticator.start_session(grant).await?;
    let cookie = cookie(&headers, session.reveal(), SESSION_LIFETIME);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}

pub async fn by_form(
    service: State<Service>,
    frame: Frame,
    headers: HeaderMap,
    Form(offer): Form<Offer>,
) -> Result<Response> {
    by_link(service, frame, headers, Query(offer)).await
}

pub async fn sign_out(State(service): State<Service>, headers: HeaderMap) -> Result<Response> {
    if let Some(session) = offered_session(&headers) {
        service.authenticator().end_session(&session).await?;
    }
    let cookie = cookie(&headers, "", Duration::ZERO);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/sign-in")).into_response())
}

/// Lets in a browser that has signed in, and a program that has a token. Leaves the [`Grant`] in
/// the request's extensions.
pub async fn require(service: State<Service>, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let Some(grant) = grant(&mut parts, &service).await? else {
        let headers = &parts.headers;
        let is_browser = accepts(headers, "text/html") && !headers.contains_key(AUTHORIZATION);
        if is_browser && parts.method.is_safe() {
            return Ok(Redirect::to("/sign-in").into_response());
        }
        return auth::require_token(service, Request::from_parts(parts, body), next).await;
    };
    if !parts.method.is_safe() && !is_from_our_page(&parts.headers) {
        let detail = "this form was not sent from one of this service's pages, so nothing was done";
        return Err(Problem::new(StatusCode::FORBIDDEN, "cross_site", detail));
    }
    parts.extensions.insert(grant);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// `None` if the browser has not signed in.
pub async fn grant(parts: &mut Parts, service: &Service) -> Result<Option<Grant>> {
    if let Some(&Session(grant)) = parts.extensions.get() {
        return Ok(grant);
    }
    let Some(session) = offered_session(&parts.headers) else { return Ok(None) };
    let grant = service.authenticator().session(&session).await?;
    parts.extensions.insert(Session(grant));
    Ok(grant)
}

fn offered_session(headers: &HeaderMap) -> Option<String> {
    let name = cookie_name(headers);
    for list in headers.get_all(COOKIE) {
        for cookie in String::from_utf8_lossy(list.as_bytes()).split(';') {
            if let Some((key, session)) = cookie.trim().split_once('=')
                && key == name
            {
                return Some(session.to_owned());
            }
        }
    }
    None
}

/// No page can forge these headers: <https://www.w3.org/TR/fetch-metadata/#sec-fetch-site-header>.
/// Over plain HTTP to another machine, browsers send only Origin.
fn is_from_our_page(headers: &HeaderMap) -> bool {
    let origin = text(headers, ORIGIN.as_str()).and_then(|origin| origin.split_once("://"));
    match text(headers, "sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => origin.is_some_and(|(_, host)| Some(host) == text(headers, HOST.as_str())),
    }
}

fn cookie(headers: &HeaderMap, value: &str, lifetime: Duration) -> String {
    let secure = if text(headers, "x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
    let (name, seconds) = (cookie_name(headers), lifetime.as_secs());
    format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
}

/// All ports of a host share their cookies, so two services there need two names.
fn cookie_name(headers: &HeaderMap) -> String {
    let port = text(headers, HOST.as_str()).and_then(|host| host.rsplit_once(':')?.1.parse().ok());
    format!("mannerly_{}", port.unwrap_or(0_u16))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
