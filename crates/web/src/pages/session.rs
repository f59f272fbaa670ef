//! Signing in, and keeping other sites from acting for whoever has.

use std::time::Duration;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::serve::{Pass, Service};
use mannerly_policy::DAY;
use serde::Deserialize;

use super::Frame;
use super::form::Form;
use super::problems::accepts;
use crate::auth;
use crate::extract::Query;
use crate::problem::Problem;

const LIFETIME: Duration = DAY.saturating_mul(14);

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
) -> Response {
    let token = service.token();
    let is_admitted = match (offer.token, offer.ticket) {
        (Some(offered), _) => token.matches(offered.trim().as_bytes()),
        (None, Some(ticket)) => token.admits(Pass::Ticket, &ticket, frame.now),
        (None, None) => {
            return frame.around("Sign in", &SignInPage { refused: false }).into_response();
        }
    };
    if !is_admitted {
        let page = frame.around("Sign in", &SignInPage { refused: true });
        return (StatusCode::FORBIDDEN, page).into_response();
    }
    let session = token.issue(Pass::Session, frame.now + LIFETIME);
    ([(SET_COOKIE, cookie(&headers, &session, LIFETIME))], Redirect::to("/")).into_response()
}

pub async fn by_form(
    service: State<Service>,
    frame: Frame,
    headers: HeaderMap,
    Form(offer): Form<Offer>,
) -> Response {
    by_link(service, frame, headers, Query(offer)).await
}

pub async fn sign_out(headers: HeaderMap) -> impl IntoResponse {
    ([(SET_COOKIE, cookie(&headers, "", Duration::ZERO))], Redirect::to("/sign-in"))
}

/// Lets in a browser that has signed in, and a program that has the token.
pub async fn require(service: State<Service>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if !is_signed_in(headers, &service) {
        let is_browser = accepts(headers, "text/html") && !headers.contains_key(AUTHORIZATION);
        return match is_browser && request.method().is_safe() {
            true => Redirect::to("/sign-in").into_response(),
            false => auth::require_token(service, request, next).await,
        };
    }
    if !request.method().is_safe() && !is_from_our_page(headers) {
        let detail = "this form was not sent from one of this service's pages, so nothing was done";
        return Problem::new(StatusCode::FORBIDDEN, "cross_site", detail).into_response();
    }
    next.run(request).await
}

pub fn is_signed_in(headers: &HeaderMap, service: &Service) -> bool {
    let (name, now) = (cookie_name(headers), service.engine().now());
    let lists = headers.get_all(COOKIE).iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
    lists.into_iter().any(|list| {
        let mut cookies = list.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies.any(|(key, session)| {
            key == name && service.token().admits(Pass::Session, session, now)
        })
    })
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
