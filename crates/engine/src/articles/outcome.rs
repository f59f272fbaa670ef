//! Why an attempt brought no page, and what that says to a reader.

use http::StatusCode;
use mannerly_fetch::{Error, Head};
use mannerly_formats::headers;
use mannerly_policy::articles::SiteResponse;
use mannerly_policy::{Note, Time};

/// No message names more of a URL than its host.
#[derive(Debug, Clone)]
pub(super) enum Miss {
    /// Another try would end the same.
    Final(Note),
    /// A 403 or a bot check. It may be meant for the page, or be a limiter that does not say so.
    Blocked(Note),
    /// It may pass.
    Failed(Note),
    /// Refused to the end, by a site that may have named a time.
    Refused(Note, Option<Time>),
    /// A pause kept the request from being made.
    Postponed(Time),
}

impl Miss {
    pub fn of_error(error: &Error) -> Self {
        if error.is_network() { Self::Failed(error.note()) } else { Self::Final(error.note()) }
    }

    /// For a response that is a bot check, or has no 2xx.
    pub fn of_head(head: &Head) -> Self {
        let status = head.status;
        if headers::is_challenge(&head.headers) {
            let message = "a bot check answered in the page's place; the site's owner can exempt \
                           our addresses";
            return Self::Blocked(Note::new("challenged", message));
        }
        let code = match status {
            StatusCode::NOT_FOUND | StatusCode::GONE => "not_found",
            StatusCode::UNAUTHORIZED => "unauthorized",
            _ => "http_error",
        };
        let note = Note::new(code, format!("the server answered {status}"));
        if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            Self::Failed(note)
        } else if status == StatusCode::FORBIDDEN || status.canonical_reason().is_none() {
            Self::Blocked(note)
        } else {
            Self::Final(note)
        }
    }

    pub fn refused(until: Option<Time>) -> Self {
        let note = Note::new("rate_limited", "the site limits requests, and refused this one");
        Self::Refused(note, until)
    }

    pub fn site_response(&self) -> Option<SiteResponse> {
        match self {
            Self::Final(_) => Some(SiteResponse::Answer),
            Self::Blocked(_) | Self::Failed(_) => Some(SiteResponse::Failure),
            Self::Refused(..) => Some(SiteResponse::Refusal),
            Self::Postponed(_) => None,
        }
    }
}
