//! A tab shows one page after another, and says when each has settled.

use std::io;
use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use url::Url;

use super::browser::{Browser, PATIENCE};
use super::error::RenderError;
use super::traffic::{Activity, Loader, TIME_LIMIT, Traffic};
use crate::Size;
use crate::browser::devtools::{DevTools, Event};
use crate::browser::interception::BrowserResponse;

/// After this long a page's timers and changes are taken to go on for ever, as a carousel's do.
const RESTLESS_AFTER: Duration = Duration::from_secs(5);
const RETRY_WAIT: Duration = Duration::from_millis(20);
/// Tall, so that what is drawn only when it comes into view is drawn.
const WINDOW: (u32, u32) = (1280, 2000);

/// A page after its scripts have run.
#[derive(Debug)]
pub struct RenderedPage {
    /// Its scripts may have changed it.
    pub url: Url,
    pub html: String,
    /// If not, it was still loading at the time limit.
    pub is_settled: bool,
    /// Where it tried to send the browser.
    pub moves_to: Option<Url>,
}

/// Dropping it closes it.
pub(super) struct Tab {
    browser: DevTools,
    page: DevTools,
    /// Its main frame has the same.
    id: String,
    events: mpsc::Receiver<Event>,
    pub pages_shown: u32,
}

/// These two come from `settling.js`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Observation {
    is_loaded: bool,
    is_quiet: bool,
}

#[derive(Deserialize)]
struct Snapshot {
    url: Url,
    /// `None` past the limit.
    html: Option<String>,
}

impl Tab {
    pub async fn open(browser: &Browser) -> io::Result<Self> {
        timeout(PATIENCE, Self::create(browser)).await?
    }

    async fn create(browser: &Browser) -> io::Result<Self> {
        let text = |reply: Value, name| reply[name].as_str().unwrap_or_default().to_owned();
        // Only the foremost tab of a window is drawn.
        let (width, height) = WINDOW;
        let window =
            json!({"url": "about:blank", "newWindow": true, "width": width, "height": height});
        let id = text(browser.devtools.call("Target.createTarget", window).await?, "targetId");
        let target = json!({"targetId": id, "flatten": true});
        let session =
            text(browser.devtools.call("Target.attachToTarget", target).await?, "sessionId");

        let (page, events) = (browser.devtools.of_tab(&session), browser.events_of(&session, &id));
        let tab = Self { browser: browser.devtools.clone(), page, id, events, pages_shown: 0 };
        tab.page.send("Page.enable", json!({}));
        tab.page.send("Inspector.enable", json!({}));
        tab.page
            .send("Network.enable", json!({"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}));
        tab.page.send("Network.setBypassServiceWorker", json!({"bypass": true}));
        let script = json!({"source": include_str!("settling.js")});
        tab.page.call::<IgnoredAny>("Page.addScriptToEvaluateOnNewDocument", script).await?;
        Ok(tab)
    }

    pub async fn show(
        &mut self,
        url: &Url,
        document: &BrowserResponse,
        loader: &impl Loader,
        limit: Size,
    ) -> Result<RenderedPage, RenderError> {
        self.pages_shown += 1;
        let (traffic, activity) =
            Traffic::new(&self.browser, &self.page, &self.id, document, loader);
        let page = &self.page;
        let read = async {
            navigate(page, url).await?;
            let is_settled = wait_to_settle(page, &activity).await;
            let snapshot = evaluate(page, &format!("__mannerly.finish({})", limit.bytes())).await;
            let Snapshot { url, html } = snapshot.map_err(|_| RenderError::NotShown)?;
            let html = html.ok_or(RenderError::TooLarge(limit))?;
            Ok(RenderedPage { url, html, is_settled, moves_to: activity.borrow().moves_to.clone() })
        };
        tokio::select! {
            biased;
            failure = traffic.serve(&mut self.events) => Err(failure),
            page = read => page,
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.browser.send("Target.closeTarget", json!({"targetId": self.id}));
    }
}

async fn navigate(page: &DevTools, url: &Url) -> Result<(), RenderError> {
    // From one route to another, the browser would keep the last page's document.
    if url.fragment().is_some()
        && let Ok(true) = evaluate(page, &format!("__mannerly.reloadAt({})", json!(url))).await
    {
        return Ok(());
    }
    let navigation = page.call("Page.navigate", json!({"url": url})).await;
    let navigation: Value = navigation.map_err(|_| RenderError::Crashed)?;
    if navigation["errorText"].is_string() { Err(RenderError::NotShown) } else { Ok(()) }
}

/// False if the page was still loading at the time limit.
async fn wait_to_settle(page: &DevTools, activity: &watch::Receiver<Activity>) -> bool {
    loop {
        let events_before = activity.borrow().events;
        let seen: Observation = match evaluate(page, "__mannerly.observe()").await {
            Ok(seen) => seen,
            // The document is not there yet.
            Err(_) => {
                sleep(RETRY_WAIT).await;
                Observation::default()
            }
        };
        let Activity { events, is_waiting, time_spent, .. } = *activity.borrow();
        let is_quiet = seen.is_quiet && events == events_before;
        if seen.is_loaded && !is_waiting && (is_quiet || time_spent >= RESTLESS_AFTER) {
            return true;
        }
        if time_spent >= TIME_LIMIT {
            return false;
        }
    }
}

async fn evaluate<T: DeserializeOwned>(page: &DevTools, expression: &str) -> io::Result<T> {
    let command = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
    let mut reply: Value = page.call("Runtime.evaluate", command).await?;
    let value = reply.pointer_mut("/result/value").map(Value::take).unwrap_or_default();
    serde_json::from_value(value).map_err(io::Error::other)
}
