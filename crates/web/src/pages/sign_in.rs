//! Signing in and out.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::access::SESSION_LIFETIME;
use mannerly_engine::serve::Service;
use serde::Deserialize;

use super::form::Form;
use super::{PageLayout, session};
use crate::extract::Query;
use crate::problem::Result;

#[derive(Deserialize)]
pub struct SignInForm {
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
    layout: PageLayout,
    headers: HeaderMap,
    Query(form): Query<SignInForm>,
) -> Result<Response> {
    let authenticator = service.authenticator();
    let grant = match (form.token, form.ticket) {
        (Some(token), _) => authenticator.token(token.trim()).await?,
        (None, Some(ticket)) => authenticator.ticket(&ticket).await?,
        (None, None) => {
            return Ok(layout.render("Sign in", &SignInPage { refused: false }));
        }
    };
    let Some(grant) = grant else {
        let page = layout.render("Sign in", &SignInPage { refused: true });
        return Ok((StatusCode::FORBIDDEN, page).into_response());
    };
    let id = authenticator.start_session(grant).await?;
    let cookie = session::cookie(&headers, id.reveal(), SESSION_LIFETIME);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}

pub async fn by_form(
    service: State<Service>,
    layout: PageLayout,
    headers: HeaderMap,
    Form(form): Form<SignInForm>,
) -> Result<Response> {
    by_link(service, layout, headers, Query(form)).await
}

pub async fn sign_out(State(service): State<Service>, headers: HeaderMap) -> Result<Response> {
    if let Some(id) = session::session_id(&headers) {
        service.authenticator().end_session(&id).await?;
    }
    let cookie = session::cookie(&headers, "", Duration::ZERO);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/sign-in")).into_response())
}
