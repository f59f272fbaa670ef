//! One running browser, whose events go to the tabs that they concern.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::browser::devtools::{DevTools, Event, Events};
use crate::browser::process::Chromium;

/// A browser that takes longer to answer is dead, even on a busy machine.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
/// More are lost. A page that floods its tab so does not settle.
const MOST_UNREAD_EVENTS: usize = 8192;

/// Clones are cheap.
#[derive(Clone)]
pub(super) struct Browser {
    pub devtools: DevTools,
    /// Each by its session, and by its main frame.
    tabs: Arc<Mutex<HashMap<String, mpsc::Sender<Event>>>>,
}

impl Browser {
    pub async fn start(program: &Path, user_agent: &str) -> io::Result<(Chromium, Self)> {
        let (process, devtools, events) = Chromium::start(program, user_agent)?;
        let browser = Self { devtools, tabs: Arc::default() };
        tokio::spawn(browser.clone().dispatch(events));
        if browser.answers().await {
            return Ok((process, browser));
        }
        process.stop().await;
        Err(io::Error::other("it ended, or gave no answer"))
    }

    pub async fn answers(&self) -> bool {
        let version = self.devtools.call::<IgnoredAny>("Browser.getVersion", json!({}));
        matches!(timeout(PATIENCE, version).await, Ok(Ok(_)))
    }

    /// They end when the browser does.
    pub fn events_of(&self, session: &str, main_frame: &str) -> mpsc::Receiver<Event> {
        let (sender, events) = mpsc::channel(MOST_UNREAD_EVENTS);
        let mut tabs = self.tabs.lock();
        tabs.retain(|_, tab| !tab.is_closed());
        tabs.extend([session, main_frame].map(|name| (name.to_owned(), sender.clone())));
        events
    }

    async fn dispatch(self, mut events: Events) {
        while let Some((session, event)) = events.recv().await {
            let tabs = self.tabs.lock();
            let tab = match &event {
                Event::RequestPaused(paused) => tabs.get(&paused.frame_id),
                _ => session.and_then(|session| tabs.get(&session)),
            };
            match (tab, event) {
                (Some(tab), event) => drop(tab.try_send(event)),
                // What a frame shows is a page or an asset of its own.
                (None, Event::RequestPaused(paused)) => self.devtools.answer(&paused.id, None),
                (None, _) => {}
            }
        }
        self.tabs.lock().clear();
    }
}
