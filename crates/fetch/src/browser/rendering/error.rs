use std::path::PathBuf;
use std::time::Duration;

use mannerly_policy::audit::RENDER_FAILED;
use mannerly_policy::{Note, words};

use crate::Size;

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error(
        "rendering needs Chromium or Chrome, and none is on PATH; install it with `apt install \
         chromium` or from https://www.google.com/chrome/, or name it in MANNERLY_BROWSER"
    )]
    NoBrowser,
    #[error(
        "the browser {program} did not start ({cause}); check that Chromium is installed there, \
         and that `chromium --headless` runs as this user"
    )]
    NoStart { program: PathBuf, cause: String },
    #[error("its scripts kept the browser busy for {}", words::duration(*.0))]
    Hung(Duration),
    #[error("it made the browser crash, twice in a row")]
    Crashed,
    #[error("its scripts made it larger than the limit of {0}; `page` under [limits] raises it")]
    TooLarge(Size),
    /// As with a download.
    #[error("the browser does not show it as a page")]
    NotShown,
}

impl RenderError {
    /// Whether no other page could be drawn either.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::NoBrowser | Self::NoStart { .. })
    }

    pub fn note(&self) -> Note {
        Note::new(if self.is_fatal() { "no_browser" } else { RENDER_FAILED }, self.to_string())
    }
}
