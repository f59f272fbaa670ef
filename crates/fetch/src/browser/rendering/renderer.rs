//! One browser for a whole crawl, with a few tabs. It is started again if it dies.

use std::env;
use std::path::PathBuf;

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, Semaphore};
use url::Url;

use super::browser::Browser;
use super::error::RenderError;
use super::tab::{RenderedPage, Tab};
use super::traffic::Loader;
use crate::Size;
use crate::browser::interception::BrowserResponse;
use crate::browser::process::Chromium;

const TABS: u32 = 4;
/// A new tab costs as much as three pages, and frees what the old one's pages have left behind.
const PAGES_PER_TAB: u32 = 100;
const PROGRAMS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub struct Renderer {
    program: PathBuf,
    user_agent: String,
    largest_page: Size,
    running: AsyncMutex<Option<(Chromium, Browser)>>,
    turns: Semaphore,
    free_tabs: Mutex<Vec<Tab>>,
}

impl Renderer {
    /// `configured` is the browser of a route.
    pub(crate) async fn start(
        configured: Option<PathBuf>,
        user_agent: String,
        largest_page: Size,
    ) -> Result<Self, RenderError> {
        let named = env::var_os("MANNERLY_BROWSER").filter(|name| !name.is_empty());
        let on_path = || PROGRAMS.iter().find_map(|name| which::which(name).ok());
        let program = named
            .map(|name| which::which(&name).unwrap_or(name.into()))
            .or(configured)
            .or_else(on_path);
        let renderer = Self {
            program: program.ok_or(RenderError::NoBrowser)?,
            user_agent,
            largest_page,
            running: AsyncMutex::default(),
            turns: Semaphore::new(TABS as usize),
            free_tabs: Mutex::default(),
        };
        renderer.browser().await?;
        Ok(renderer)
    }

    /// Shows `document` as the page at `url`, and returns it once it has settled.
    pub async fn render(
        &self,
        url: &Url,
        document: &BrowserResponse,
        loader: &impl Loader,
    ) -> Result<RenderedPage, RenderError> {
        match self.try_with_turns(1, url, document, loader).await {
            // The crash may have been another page's doing, so this one has the browser to itself.
            Err(RenderError::Crashed) => self.try_with_turns(TABS, url, document, loader).await,
            result => result,
        }
    }

    /// Waits for the browser's end, so that nothing of it is left on disk.
    pub async fn stop(&self) {
        if let Some((process, _)) = self.running.lock().await.take() {
            process.stop().await;
        }
    }

    async fn try_with_turns(
        &self,
        turns: u32,
        url: &Url,
        document: &BrowserResponse,
        loader: &impl Loader,
    ) -> Result<RenderedPage, RenderError> {
        let _turns = self.turns.acquire_many(turns).await;
        let browser = self.browser().await?;
        let free_tab = self.free_tabs.lock().pop().filter(|_| turns == 1);
        let mut tab = match free_tab {
            Some(tab) => tab,
            None => Tab::open(&browser).await.map_err(|_| RenderError::Crashed)?,
        };
        match tab.show(url, document, loader, self.largest_page).await {
            Ok(page) if page.is_settled && tab.pages_shown < PAGES_PER_TAB => {
                self.free_tabs.lock().push(tab);
                Ok(page)
            }
            Err(RenderError::Hung(_) | RenderError::NotShown) if !browser.answers().await => {
                Err(RenderError::Crashed)
            }
            result => result,
        }
    }

    async fn browser(&self) -> Result<Browser, RenderError> {
        let mut running = self.running.lock().await;
        if let Some((_, browser)) = &*running
            && browser.answers().await
        {
            return Ok(browser.clone());
        }
        if let Some((process, _)) = running.take() {
            self.free_tabs.lock().clear();
            process.stop().await;
        }
        let started = Browser::start(&self.program, &self.user_agent).await.map_err(|cause| {
            RenderError::NoStart { program: self.program.clone(), cause: cause.to_string() }
        })?;
        Ok(running.insert(started).1.clone())
    }
}
