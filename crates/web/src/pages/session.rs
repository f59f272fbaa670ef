//! The session cookie, and the guard against requests that other sites forge.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use mannerly_engine::access::Grant;
use mannerly_engine::serve::Service;

use super::sign_in_query;
use crate::auth;
use crate::extract::{accepts_html, header};
use crate::problem::{Problem, Result};

/// What a request's cookie was found to open. Several layers ask, and the first one looks it up.
#[derive(Clone, Copy)]
struct CachedGrant(Option<Grant>);

/// Lets in a browser that has signed in, and a program that has a token. Leaves the [`Grant`] in
/// the request's extensions.
pub async fn require(service: State<Service>, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let Some(grant) = grant(&mut parts, &service).await? else {
        let headers = &parts.headers;
        let is_browser = accepts_html(headers) && !headers.contains_key(AUTHORIZATION);
        if is_browser {
            return Ok(sign_in_query::ask(&parts).into_response());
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
    if let Some(&CachedGrant(grant)) = parts.extensions.get() {
        return Ok(grant);
    }
    let Some(session) = session_id(&parts.headers) else { return Ok(None) };
    let grant = service.authenticator().session(&session).await?;
    parts.extensions.insert(CachedGrant(grant));
    Ok(grant)
}

pub fn session_id(headers: &HeaderMap) -> Option<String> {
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
    let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
    match header(headers, "sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => origin.is_some_and(|(_, host)| Some(host) == header(headers, HOST)),
    }
}

pub fn cookie(headers: &HeaderMap, value: &str, lifetime: Duration) -> String {
    let secure =
        if header(headers, "x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
    let name = cookie_name(headers);
    let seconds = lifetime.as_secs();
    format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
}

/// All ports of a host share their cookies, so two services there need two names.
fn cookie_name(headers: &HeaderMap) -> String {
    let port = header(headers, HOST).and_then(|host| host.rsplit_once(':')?.1.parse().ok());
    format!("mannerly_{}", port.unwrap_or(0_u16))
}
