//! What publishers are told: who fetches, from where, and with which keys.

mod page;

use std::net::IpAddr;

use axum::extract::State;
use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

pub use page::show;

use crate::app::Routes;
use crate::extract::Json;
use crate::problem::{Problem, Result};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(addresses_as_text))
        .routes(routes!(addresses_as_json))
        .routes(routes!(key_directory))
}

#[derive(Serialize, ToSchema)]
struct Addresses {
    prefixes: Vec<Prefix>,
}

#[derive(Serialize, ToSchema)]
enum Prefix {
    #[serde(rename = "ipv4Prefix")]
    V4(String),
    #[serde(rename = "ipv6Prefix")]
    V6(String),
}

impl From<IpAddr> for Prefix {
    fn from(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => Self::V4(format!("{address}/32")),
            IpAddr::V6(address) => Self::V6(format!("{address}/128")),
        }
    }
}

/// The addresses that the bot fetches from, one a line
#[utoipa::path(get, path = "/bot/ips.txt", tag = "publishers",
    responses((status = OK, description = "The addresses", body = String)))]
async fn addresses_as_text(State(engine): State<Engine>) -> String {
    engine.door().published_addresses().iter().map(|address| format!("{address}\n")).collect()
}

/// The addresses that the bot fetches from, in the form that other crawlers publish
#[utoipa::path(get, path = "/bot/ips.json", tag = "publishers",
    responses((status = OK, description = "The addresses", body = Addresses)))]
async fn addresses_as_json(State(engine): State<Engine>) -> Json<Addresses> {
    let prefixes = engine.door().published_addresses().into_iter().map(Prefix::from).collect();
    Json(Addresses { prefixes })
}

/// The keys that sign the bot's requests
///
/// It answers 404 while no key is configured.
#[utoipa::path(get, path = "/.well-known/http-message-signatures-directory", tag = "publishers",
    responses((status = OK, description = "A JSON Web Key Set, signed by each key", body = Object,
        content_type = "application/http-message-signatures-directory+json")))]
async fn key_directory(
    State(engine): State<Engine>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response> {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let authority = uri.authority().map(|authority| authority.as_str()).or(host);
    let directory =
        engine.door().key_directory(authority.unwrap_or_default()).ok_or_else(|| {
            Problem::new(StatusCode::NOT_FOUND, "no_keys", "this bot does not sign its requests")
        })?;
    Ok((directory.headers, directory.body).into_response())
}
