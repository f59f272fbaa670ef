//! A client for the DevTools protocol, over a pair of pipes:
//! <https://chromedevtools.github.io/devtools-protocol/>

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};

use super::interception::{BrowserResponse, PausedRequest, ResourceType};

/// Room for the largest page, with all of it escaped.
const LONGEST_MESSAGE: u64 = 128 << 20;
const MOST_UNREAD_EVENTS: usize = 64;

/// Commands are carried out in order. Clones are cheap.
#[derive(Clone)]
pub(super) struct DevTools {
    commands: mpsc::UnboundedSender<String>,
    calls: Arc<Mutex<Calls>>,
    /// The tab that it talks to, if not to the browser.
    session: Option<Arc<str>>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    unanswered: HashMap<u64, oneshot::Sender<Message>>,
    has_ended: bool,
}

/// They end when the browser does. Each comes with its tab's session, if it has one.
pub(super) type Events = mpsc::Receiver<(Option<String>, Event)>;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub(super) enum Event {
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused(Box<PausedRequest>),
    #[serde(rename = "Network.requestWillBeSent")]
    RequestBegun { request_id: String, loader_id: String, r#type: ResourceType },
    #[serde(rename = "Network.responseReceived")]
    ResponseBegun { request_id: String, r#type: ResourceType },
    #[serde(rename = "Network.loadingFinished", alias = "Network.loadingFailed")]
    RequestEnded { request_id: String },
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: Frame },
    #[serde(rename = "Page.javascriptDialogOpening")]
    DialogOpened { r#type: String },
    #[serde(rename = "Inspector.targetCrashed", alias = "Inspector.detached")]
    TabEnded {},
}

#[derive(Deserialize)]
pub(super) struct Frame {
    pub id: String,
}

/// A reply has an `id`, and an event has none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: Option<u64>,
    session_id: Option<String>,
    #[serde(default)]
    result: Value,
    error: Option<Value>,
}

impl DevTools {
    pub fn connect(to_browser: pipe::Sender, from_browser: pipe::Receiver) -> (Self, Events) {
        let (commands, unsent) = mpsc::unbounded_channel();
        let (events, unread) = mpsc::channel(MOST_UNREAD_EVENTS);
        let calls = Arc::<Mutex<Calls>>::default();
        tokio::spawn(write_commands(to_browser, unsent));
        tokio::spawn(read_messages(from_browser, calls.clone(), events));
        (Self { commands, calls, session: None }, unread)
    }

    pub fn of_tab(&self, session: &str) -> Self {
        Self { session: Some(session.into()), ..self.clone() }
    }

    /// For a command whose result is not needed.
    pub fn send(&self, method: &str, params: Value) {
        self.write(method, params, None);
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> io::Result<T> {
        let (caller, reply) = oneshot::channel();
        self.write(method, params, Some(caller));
        match reply.await.map_err(|_| io::ErrorKind::UnexpectedEof)? {
            Message { error: Some(error), .. } => {
                Err(io::Error::other(error["message"].to_string()))
            }
            Message { result, .. } => serde_json::from_value(result).map_err(io::Error::other),
        }
    }

    /// Asked of the browser and not of a tab, this covers frames and workers too.
    pub fn pause_all_requests(&self) {
        self.send("Browser.setDownloadBehavior", json!({"behavior": "deny"}));
        self.send("Fetch.enable", json!({"patterns": [{"urlPattern": "*"}]}));
    }

    /// Without a response, the request fails.
    pub fn answer(&self, request_id: &str, response: Option<&BrowserResponse>) {
        match response {
            Some(response) => self.send("Fetch.fulfillRequest", response.fulfilling(request_id)),
            None => {
                let failure = json!({"requestId": request_id, "errorReason": "Aborted"});
                self.send("Fetch.failRequest", failure);
            }
        }
    }

    fn write(&self, method: &str, params: Value, caller: Option<oneshot::Sender<Message>>) {
        let mut calls = self.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        if let Some(caller) = caller
            && !calls.has_ended
        {
            calls.unanswered.insert(id, caller);
        }
        drop(calls);
        let mut command = json!({"id": id, "method": method});
        command["params"] = params;
        if let Some(session) = &self.session {
            command["sessionId"] = (**session).into();
        }
        // That the browser has ended shows in its replies and events.
        let _ = self.commands.send(format!("{command}\0"));
    }
}

async fn write_commands(mut pipe: pipe::Sender, mut commands: mpsc::UnboundedReceiver<String>) {
    while let Some(command) = commands.recv().await
        && pipe.write_all(command.as_bytes()).await.is_ok()
    {}
}

async fn read_messages(
    pipe: pipe::Receiver,
    calls: Arc<Mutex<Calls>>,
    events: mpsc::Sender<(Option<String>, Event)>,
) {
    let mut pipe = BufReader::new(pipe);
    while let Some(text) = next_message(&mut pipe).await {
        let Ok(message) = serde_json::from_slice::<Message>(&text) else { continue };
        if let Some(id) = message.id {
            if let Some(caller) = calls.lock().unanswered.remove(&id) {
                // The caller may have given up.
                let _ = caller.send(message);
            }
        } else if let Ok(event) = serde_json::from_slice(&text)
            && events.send((message.session_id, event)).await.is_err()
        {
            break;
        }
    }
    *calls.lock() = Calls { has_ended: true, ..Calls::default() };
}

/// Each is JSON, and is ended by a NUL.
async fn next_message(pipe: &mut BufReader<pipe::Receiver>) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    pipe.take(LONGEST_MESSAGE).read_until(0, &mut text).await.ok()?;
    (text.pop()? == 0).then_some(text)
}
