//! A headless Chromium that runs the script of a bot check.
//!
//! The browser has no network of its own. Each request that it makes is paused, made through the
//! door like any other, and answered from here. So the feed never enters the browser, and comes
//! back as the bytes that the server sent.

mod devtools;
mod process;
mod session;

pub(crate) use session::BrowserSession;

/// Each is a group of processes that takes a few hundred megabytes.
pub(crate) const MOST_BROWSERS: usize = 2;
