//! What publishers are told: who fetches, from where, and with which keys.

use std::net::IpAddr;

use axum::extract::State;
use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use crate::extract::{Json, header};
use crate::problem::{Problem, Result};

#[derive(Serialize, ToSchema)]
pub struct Addresses {
    prefixes: Vec<Prefix>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum Prefix {
    V4(Ipv4Prefix),
    V6(Ipv6Prefix),
}

#[derive(Serialize, ToSchema)]
struct Ipv4Prefix {
    #[serde(rename = "ipv4Prefix")]
    prefix: String,
}

#[derive(Serialize, ToSchema)]
struct Ipv6Prefix {
    #[serde(rename = "ipv6Prefix")]
    prefix: String,
}

/// A JSON Web Key Set.
#[derive(ToSchema)]
struct KeyDirectory {}

/// The addresses that the bot fetches from, one a line
#[utoipa::path(get, path = "/bot/ips.txt", tag = "publishers",
    responses((status = OK, description = "The addresses", body = String)))]
pub async fn addresses_as_text(State(engine): State<Engine>) -> String {
    engine.door().published_addresses().iter().map(|address| format!("{address}\n")).collect()
}

/// The addresses that the bot fetches from, in the form that other crawlers publish
#[utoipa::path(get, path = "/bot/ips.json", tag = "publishers",
    responses((status = OK, description = "The addresses", body = Addresses)))]
pub async fn addresses_as_json(State(engine): State<Engine>) -> Json<Addresses> {
    let prefixes = engine.door().published_addresses().into_iter().map(|address| match address {
        IpAddr::V4(address) => Prefix::V4(Ipv4Prefix { prefix: format!("{address}/32") }),
        IpAddr::V6(address) => Prefix::V6(Ipv6Prefix { prefix: format!("{address}/128") }),
    });
    Json(Addresses { prefixes: prefixes.collect() })
}

/// The keys that sign the bot's requests
///
/// It answers 404 while no key is configured.
#[utoipa::path(get, path = "/.well-known/http-message-signatures-directory", tag = "publishers",
    responses((status = OK, description = "The keys, signed by each", body = KeyDirectory,
        content_type = "application/http-message-signatures-directory+json")))]
pub async fn key_directory(
    State(engine): State<Engine>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response> {
    let authority = uri.authority().map(|authority| authority.as_str()).or(header(&headers, HOST));
    let directory =
        engine.door().key_directory(authority.unwrap_or_default()).ok_or_else(|| {
            Problem::new(StatusCode::NOT_FOUND, "no_keys", "this bot does not sign its requests")
        })?;
    Ok((directory.headers, directory.body).into_response())
}
