//! A request that the browser has paused, and what it is answered with:
//! <https://chromedevtools.github.io/devtools-protocol/tot/Fetch/>

use std::collections::HashMap;

use bytes::Bytes;
use data_encoding::BASE64;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::{Body, Response};

#[derive(Deserialize)]
#[serde(from = "RequestPaused")]
pub(super) struct PausedRequest {
    pub id: String,
    pub frame_id: String,
    /// The browser has followed a redirect to it.
    pub is_redirected: bool,
    pub request: BrowserRequest,
}

/// What a page asks for.
#[derive(Debug, Clone)]
pub struct BrowserRequest {
    pub url: Url,
    pub method: Method,
    pub resource_type: ResourceType,
    pub headers: HeaderMap,
    /// Only a POST has one.
    pub body: Option<Bytes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum ResourceType {
    Document,
    Script,
    Stylesheet,
    /// What a script fetches.
    #[serde(rename = "XHR", alias = "Fetch")]
    Data,
    Image,
    #[serde(alias = "Font", alias = "TextTrack", alias = "Manifest")]
    Media,
    /// A worker's script, an icon, or the question whether CORS allows a request.
    #[serde(alias = "Preflight")]
    Other,
    /// Beacons, reports, prefetches and streams of events.
    #[serde(other)]
    Background,
}

/// A whole response. Clones share its body.
#[derive(Debug, Clone)]
pub struct BrowserResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl BrowserResponse {
    /// It copies the body, which so does not use up the budget of buffered bytes. `None` if the
    /// body failed.
    pub fn of(Response { head, body }: &Response) -> Option<Self> {
        let body = match body {
            Body::Read(bytes) => Bytes::copy_from_slice(bytes),
            Body::Skipped => Bytes::new(),
            Body::Failed(_) => return None,
        };
        Some(Self { status: head.status, headers: head.headers.clone(), body })
    }

    pub(super) fn fulfilling(&self, request_id: &str) -> Value {
        let headers: Vec<_> = (self.headers.iter())
            .filter(|(name, _)| {
                ![CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING].contains(name)
            })
            .filter_map(|(name, value)| {
                let value = str::from_utf8(value.as_bytes()).ok()?;
                Some(json!({"name": name.as_str(), "value": value}))
            })
            .collect();
        json!({
            "requestId": request_id,
            "responseCode": self.status.as_u16(),
            "responsePhrase": self.status.canonical_reason().unwrap_or("Unknown"),
            "responseHeaders": headers,
            "body": BASE64.encode(&self.body),
        })
    }
}

/// The event, as the protocol has it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestPaused {
    request_id: String,
    #[serde(default)]
    frame_id: String,
    resource_type: ResourceType,
    redirected_request_id: Option<String>,
    request: NetworkRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkRequest {
    url: Url,
    method: String,
    headers: HashMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<HashMap<String, String>>,
}

impl From<RequestPaused> for PausedRequest {
    fn from(paused: RequestPaused) -> Self {
        let NetworkRequest { url, method, headers, post_data_entries } = paused.request;
        // One that cannot be read must not pass for a GET.
        let method = method.parse().unwrap_or(Method::TRACE);
        let headers = headers.iter().filter_map(|(name, value)| {
            Some((HeaderName::try_from(name).ok()?, value.parse().ok()?))
        });
        let parts = post_data_entries.iter().filter_map(|entry| entry.get("bytes"));
        let bytes = parts.filter_map(|part| BASE64.decode(part.as_bytes()).ok()).flatten();
        let body = (method == Method::POST).then(|| bytes.collect());
        let (resource_type, headers) = (paused.resource_type, headers.collect());
        Self {
            id: paused.request_id,
            frame_id: paused.frame_id,
            is_redirected: paused.redirected_request_id.is_some(),
            request: BrowserRequest { url, method, resource_type, headers, body },
        }
    }
}
