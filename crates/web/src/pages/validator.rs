//! The public feed validator.

use std::net::{IpAddr, SocketAddr};

use askama::Template;
use axum::extract::{ConnectInfo, State};
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use mannerly_engine::validate::{ALLOW_US, PublicAnswer, PublicReport, Report, ValidatorConfig};
use mannerly_formats::urls;
use mannerly_report::wording::{DurationWords, NumberWords, Sentences, TimeWords};
use serde::Deserialize;

use super::PageLayout;
use super::feed_badge::HasFeedBadge;
use super::notes::NoteWords;
use crate::app::App;
use crate::extract::Query;
use crate::problem::{Problem, Result};

#[derive(Deserialize)]
pub struct ValidatorQuery {
    url: Option<String>,
}

#[derive(Template)]
#[template(path = "validator.html")]
struct ValidatorPage<'a> {
    /// Empty if the URL may hold a secret, which a public page must not repeat.
    typed: String,
    found: Option<Box<PublicReport>>,
    layout: &'a PageLayout,
}

pub async fn show(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    mut layout: PageLayout,
    Query(query): Query<ValidatorQuery>,
) -> Result<Response> {
    let engine = app.service.engine();
    let mut typed = String::new();
    let mut found = None;
    match query.url.as_deref().map(urls::parse_typed) {
        None => {}
        Some(Err(error)) => layout = layout.with_error(Problem::invalid("bad_url", error))?,
        Some(Ok(url)) => {
            if urls::masked(&url) == url.as_str() {
                typed = url.to_string();
            }
            let client = client(peer.ip(), &headers, &engine.config().validator);
            match app.validator.validate(client, url).await? {
                PublicAnswer::Report(report) => {
                    found = Some(report);
                    layout.now = engine.now();
                }
                PublicAnswer::TooOften(wait) => return Ok(too_often(wait)),
                PublicAnswer::Busy => return Err(busy()),
            }
        }
    }
    Ok(layout.render("Feed validator", &ValidatorPage { typed, found, layout: &layout }))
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
