//! The little of the DevTools protocol that a session needs:
//! <https://chromedevtools.github.io/devtools-protocol/tot/Fetch/>

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use data_encoding::BASE64;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use url::Url;

use crate::{Body, Response};

const LONGEST_MESSAGE: u64 = 16 << 20;

/// JSON messages, each ended by a NUL. Commands are carried out in order, and no result is needed.
pub(super) struct DevTools {
    commands: pipe::Sender,
    events: BufReader<pipe::Receiver>,
    partial: Vec<u8>,
    sent: u64,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params")]
enum DevToolsEvent {
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused(PausedRequest),
}

/// A request that waits for our answer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PausedRequest {
    request_id: String,
    pub(super) frame_id: String,
    pub(super) resource_type: String,
    pub(super) request: BrowserRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BrowserRequest {
    pub(super) url: Url,
    pub(super) method: String,
    headers: HashMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<HashMap<String, String>>,
}

impl BrowserRequest {
    /// What the page and its cookies add. What would pass for a person's browser is left out.
    pub(super) fn headers(&self) -> HeaderMap {
        let parsed = self.headers.iter().filter_map(|(name, value)| {
            Some((HeaderName::try_from(name).ok()?, value.parse().ok()?))
        });
        let is_the_pages = |name: &str| {
            matches!(name, "cookie" | "content-type" | "origin") || name.starts_with("x-")
        };
        parsed.filter(|(name, _)| is_the_pages(name.as_str())).collect()
    }

    pub(super) fn body(&self) -> Option<Bytes> {
        let parts = self.post_data_entries.iter().filter_map(|entry| entry.get("bytes"));
        let bytes = parts.filter_map(|part| BASE64.decode(part.as_bytes()).ok()).flatten();
        (self.method == "POST").then(|| bytes.collect())
    }
}

impl DevTools {
    pub(super) fn new(commands: pipe::Sender, events: pipe::Receiver) -> Self {
        Self { commands, events: BufReader::new(events), partial: Vec::new(), sent: 0 }
    }

    /// Asked of the browser and not of a page, this covers frames and workers too.
    pub(super) async fn pause_all_requests(&mut self) -> io::Result<()> {
        self.send("Browser.setDownloadBehavior", json!({"behavior": "deny"})).await?;
        self.send("Fetch.enable", json!({"patterns": [{"urlPattern": "*"}]})).await
    }

    pub(super) async fn open(&mut self, url: &Url) -> io::Result<()> {
        self.send("Target.createTarget", json!({"url": url})).await
    }

    /// Without a response, the request fails.
    pub(super) async fn answer(
        &mut self,
        paused: &PausedRequest,
        response: Option<&Response>,
    ) -> io::Result<()> {
        let Some(response) = response else {
            let failure = json!({"requestId": paused.request_id, "errorReason": "Aborted"});
            return self.send("Fetch.failRequest", failure).await;
        };
        let headers = response.head.headers.iter();
        let headers: Vec<_> = headers
            .filter(|(name, _)| {
                ![CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING].contains(name)
            })
            .filter_map(|(name, value)| {
                Some(json!({"name": name.as_str(), "value": value.to_str().ok()?}))
            })
            .collect();
        let body = match &response.body {
            Body::Read(bytes) => BASE64.encode(bytes),
            Body::Skipped | Body::Failed(_) => String::new(),
        };
        let answer = json!({
            "requestId": paused.request_id,
            "responseCode": response.head.status.as_u16(),
            "responsePhrase": response.head.status.canonical_reason().unwrap_or("Unknown"),
            "responseHeaders": headers,
            "body": body,
        });
        self.send("Fetch.fulfillRequest", answer).await
    }

    /// Cancelling this loses nothing.
    pub(super) async fn next_paused(&mut self) -> io::Result<PausedRequest> {
        loop {
            (&mut self.events).take(LONGEST_MESSAGE).read_until(0, &mut self.partial).await?;
            let message = std::mem::take(&mut self.partial);
            let message = message.strip_suffix(&[0]).ok_or(io::ErrorKind::UnexpectedEof)?;
            if let Ok(DevToolsEvent::RequestPaused(paused)) = serde_json::from_slice(message) {
                return Ok(paused);
            }
        }
    }

    async fn send(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.sent += 1;
        let message = json!({"id": self.sent, "method": method, "params": params});
        self.commands.write_all(format!("{message}\0").as_bytes()).await
    }
}
