//! The public feed validator.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use askama::Template;
use axum::extract::{ConnectInfo, State};
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use mannerly_engine::Engine;
use mannerly_engine::validate::{
    PublicAnswer, PublicReport, PublicValidator, Report, ValidatorConfig,
};
use mannerly_formats::urls;
use mannerly_policy::Time;
use serde::Deserialize;

use super::Frame;
use super::badge::Badged;
use super::wording::{Moment, Number, Span, Words};
use crate::app::App;
use crate::extract::Query;
use crate::problem::{Problem, Result};

pub fn routes(app: &App) -> Router<App> {
    let validator = Arc::new(PublicValidator::new(app.service.engine().validator.clone()));
    Router::new().route("/validator", get(show).layer(Extension(validator)))
}

#[derive(Deserialize)]
struct Question {
    url: Option<String>,
}

#[derive(Template)]
#[template(path = "validator.html")]
struct ValidatorPage {
    /// Empty if the URL may hold a secret, which a public page must not repeat.
    typed: String,
    error: Option<String>,
    found: Option<Box<PublicReport>>,
    signed_in: bool,
    now: Time,
}

async fn show(
    State(engine): State<Engine>,
    Extension(validator): Extension<Arc<PublicValidator>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    frame: Frame,
    Query(question): Query<Question>,
) -> Result<Response> {
    let (signed_in, now) = (frame.signed_in, frame.now);
    let mut page = ValidatorPage { typed: String::new(), error: None, found: None, signed_in, now };
    match question.url.as_deref().map(urls::typed) {
        None => {}
        Some(Err(error)) => page.error = Some(error.to_string()),
        Some(Ok(url)) => {
            if urls::masked(&url) == url.as_str() {
                page.typed = url.to_string();
            }
            let client = client(peer.ip(), &headers, &engine.config().validator);
            match validator.validate(client, url).await? {
                PublicAnswer::Report(found) => (page.found, page.now) = (Some(found), engine.now()),
                PublicAnswer::TooOften(wait) => return Ok(too_often(wait)),
                PublicAnswer::Busy => return Err(busy()),
            }
        }
    }
    Ok(frame.around("Feed validator", &page).into_response())
}

/// Each proxy adds its own peer to the list, so only the end of it can be trusted.
fn client(peer: IpAddr, headers: &HeaderMap, config: &ValidatorConfig) -> IpAddr {
    let lists = headers.get_all("x-forwarded-for").iter().filter_map(|list| list.to_str().ok());
    let hops =
        lists.flat_map(|list| list.split(',')).rev().map_while(|hop| hop.trim().parse().ok());
    let is_proxy =
        |hop: &IpAddr| config.proxies.iter().any(|net| net.contains(&hop.to_canonical()));
    [peer].into_iter().chain(hops).find(|hop| !is_proxy(hop)).unwrap_or(peer)
}

fn too_often(wait: std::time::Duration) -> Response {
    let detail =
        format!("you have validated many feeds just now; try again in {}", wait.in_words());
    let problem = Problem::new(StatusCode::TOO_MANY_REQUESTS, "too_often", detail);
    ([(RETRY_AFTER, wait.as_secs_f64().ceil().to_string())], problem).into_response()
}

fn busy() -> Problem {
    let detail = "the validator has all the work that it takes; try again in a minute";
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
}
