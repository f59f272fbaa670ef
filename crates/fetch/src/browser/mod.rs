//! A headless Chromium, which draws the pages of a crawl, or runs the script of a feed's bot check.
//!
//! The browser has no network of its own. Each request that it makes is paused, made through the
//! door like any other, and answered from here.

mod devtools;
mod interception;
mod process;
mod rendering;
mod session;

pub use interception::{BrowserRequest, BrowserResponse, ResourceType};
pub use rendering::{Loader, RenderError, RenderedPage, Renderer};
pub(crate) use session::BrowserSession;

/// For bot checks. Each is a group of processes that takes a few hundred megabytes.
pub(crate) const MOST_BROWSERS: usize = 2;
