//! Whether one result shows a fault. In doubt it does not.

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use super::{Facts, PageFacts};
use crate::Note;
use crate::crawl::outage::{ROBOTS_DISALLOW, ROBOTS_UNREADABLE};
use crate::crawl::{PageStatus, ReadState, Skip, UrlKey};

/// The error code of an outside URL for which the crawl could wait no longer.
pub const OUT_OF_TIME: &str = "out_of_time";
/// That of a page which the browser could not draw.
pub const RENDER_FAILED: &str = "render_failed";

/// What became of a page, an asset or an outside URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TargetResult {
    pub key: UrlKey,
    pub url: String,
    /// It is in the inventory.
    pub is_page: bool,
    pub is_outside: bool,
    pub status: PageStatus,
    pub http_status: Option<u16>,
    pub error: Option<Note>,
    pub redirects_to: Option<String>,
    /// The redirects that set cookies on the way to this result, and have no rows of their own.
    pub hops: u32,
    pub facts: Option<Facts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Fine,
    Broken,
    Unknown(Unchecked),
}

/// Why it is not known whether a URL works.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Unchecked {
    RateLimited,
    Challenged,
    Disallowed,
    TimedOut,
    /// It failed in a way that a visitor may well not see.
    Inconclusive,
    Skipped,
    Pending,
}

impl TargetResult {
    /// `is_online`: some outside site has answered, so one that does not is not our network's fault.
    pub fn verdict(&self, is_online: bool) -> Verdict {
        match self.status {
            PageStatus::Ok | PageStatus::Redirect => Verdict::Fine,
            PageStatus::NotFound => Verdict::Broken,
            PageStatus::Failed => self.verdict_on_failure(is_online),
            PageStatus::RateLimited => Verdict::Unknown(Unchecked::RateLimited),
            PageStatus::Challenged => Verdict::Unknown(Unchecked::Challenged),
            PageStatus::Disallowed => Verdict::Unknown(Unchecked::Disallowed),
            PageStatus::Skipped => Verdict::Unknown(Unchecked::Skipped),
            PageStatus::Pending => Verdict::Unknown(Unchecked::Pending),
        }
    }

    fn verdict_on_failure(&self, is_online: bool) -> Verdict {
        let is_broken = match self.error_code() {
            "timeout" | "body_timeout" | OUT_OF_TIME => {
                return Verdict::Unknown(Unchecked::TimedOut);
            }
            "redirect_loop" => true,
            "no_such_host" | "connection_refused" => !self.is_outside || is_online,
            _ if self.is_outside => false,
            // These are our own limits, not a browser's.
            "too_large" | "headers_too_large" | "url_too_long" | "crashed" | RENDER_FAILED => false,
            // A page that asks for a login is there, and only bot filters use codes past 599.
            _ => !matches!(self.http_status, Some(401 | 600..)),
        };
        if is_broken { Verdict::Broken } else { Verdict::Unknown(Unchecked::Inconclusive) }
    }

    /// `None` unless it is an HTML page that was read.
    pub fn page(&self) -> Option<PageFacts> {
        self.facts?.page().filter(|_| self.status == PageStatus::Ok)
    }

    /// Whether only a rate limit, or the crawl's end, kept it from being checked.
    pub fn is_out_of_reach(&self) -> bool {
        matches!(self.status, PageStatus::RateLimited | PageStatus::Pending)
            || self.error_code() == OUT_OF_TIME
    }

    /// Whether it is a page that was not read, and may have links that no other has.
    pub fn may_hide_pages(&self) -> bool {
        match self.verdict(true) {
            Verdict::Fine | Verdict::Broken => false,
            Verdict::Unknown(Unchecked::Skipped) => {
                self.error_code().parse().is_ok_and(Skip::may_hide_pages)
            }
            // No search engine reads it either.
            Verdict::Unknown(Unchecked::Disallowed) => self.error_code() != ROBOTS_DISALLOW,
            Verdict::Unknown(_) => true,
        }
    }

    /// What the crawl knows of its references. Those of a page that was only checked are not read.
    pub(super) fn read_state(&self) -> ReadState {
        let may_be_stylesheet = !self.is_outside && self.facts.is_none() && self.hops == 0;
        match ReadState::of_page(self.status) {
            ReadState::Read if !self.is_page && !may_be_stylesheet => ReadState::Unknown,
            state => state,
        }
    }

    /// Where a visitor is sent on to.
    pub fn next_hop(&self) -> Option<UrlKey> {
        let target = self.redirects_to.as_deref()?;
        (self.status == PageStatus::Redirect).then(|| UrlKey::of_stored(target))
    }

    pub(super) fn error_code(&self) -> &str {
        self.error.as_ref().map_or("", |error| &error.code)
    }

    /// What went wrong, in words that begin in lower case.
    pub(super) fn cause(&self) -> String {
        match (&self.error, self.error_code()) {
            // The stored words name --ignore-robots, which holds for the audited site alone.
            (_, ROBOTS_DISALLOW) if self.is_outside => "that site's robots.txt disallows it".into(),
            (_, ROBOTS_UNREADABLE) if self.is_outside => {
                "that site's robots.txt could not be read".into()
            }
            // Their way out is for whoever runs the server, or typed the URL.
            (_, "connection_refused") if self.is_outside => "its host takes no connection".into(),
            (_, "no_such_host") if self.is_outside => "its host does not exist".into(),
            (_, "timeout") if self.is_outside => "its host gave no answer in time".into(),
            (Some(error), _) => error.message.clone(),
            (None, _) => format!("the server answered {}", self.http_status.unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: &'static str, http_status: Option<u16>, is_outside: bool) -> TargetResult {
        TargetResult {
            key: UrlKey(1),
            url: String::new(),
            is_page: !is_outside,
            is_outside,
            status: PageStatus::Failed,
            http_status,
            error: Some(Note::new(code, "")),
            redirects_to: None,
            hops: 0,
            facts: None,
        }
    }

    #[test]
    fn a_failure_is_broken_only_where_a_visitor_would_meet_it_too() {
        // Inside, outside, and outside when no other site has answered.
        for (code, http_status, expected) in [
            ("redirect_loop", Some(302), [true, true, true]),
            ("no_such_host", None, [true, true, false]),
            ("connection_refused", None, [true, true, false]),
            ("http_error", Some(500), [true, false, false]),
            ("http_error", Some(403), [true, false, false]),
            ("bad_certificate", None, [true, false, false]),
            ("http_error", Some(401), [false; 3]),
            ("http_error", Some(999), [false; 3]),
            ("too_large", Some(200), [false; 3]),
            ("timeout", None, [false; 3]),
        ] {
            let found = [(false, false), (true, true), (true, false)].map(|(outside, online)| {
                failure(code, http_status, outside).verdict(online) == Verdict::Broken
            });
            assert_eq!(found, expected, "{code} {http_status:?}");
        }
    }
}
