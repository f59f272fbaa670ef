use derive_more::Display;
use serde::{Deserialize, Serialize};

/// A kind of result that may be a limiter's or an outage's doing as well as the URL's own.
/// Its text completes "the site answered with …".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Symptom {
    /// A 403, a 5xx or an unassigned code.
    #[display("HTTP {_0}")]
    Status(u16),
    #[display("a bot check")]
    BotCheck,
    /// A 2xx whose few words are plainly not what was asked for.
    #[display("a notice in the page's place")]
    Notice,
    /// A 2xx with this short page, which other URLs returned too.
    #[serde(rename = "lookalike")]
    #[display("a notice in the page's place")]
    IdenticalPage(Fingerprint),
    /// The connection was refused, or closed before the response was whole.
    #[display("closed connections")]
    Reset,
    #[display("timeouts")]
    Timeout,
    /// The host's name or certificate is at fault, which no limiter does.
    #[display("errors of its name or certificate")]
    Unreachable,
}

/// Tells one short body from another. Each queued URL has room for one, so it is small.
/// Databases depend on its fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    hash: u32,
    length: u32,
}

impl Fingerprint {
    pub fn of(body: &[u8]) -> Self {
        Self { hash: xxhash_rust::xxh3::xxh3_64(body) as u32, length: body.len() as u32 }
    }

    /// Whether this may be the same page with another time or token in it.
    pub fn resembles(self, other: Self) -> bool {
        self.length == other.length
    }
}

impl Symptom {
    pub(super) fn is_response(self) -> bool {
        !matches!(self, Self::Reset | Self::Timeout | Self::Unreachable)
    }

    /// What a proxy says when no worker is free behind it.
    pub(super) fn is_overload(self) -> bool {
        matches!(self, Self::Status(502 | 504))
    }

    /// What a cache says when the server behind it is gone.
    pub(super) fn is_missing_origin(self) -> bool {
        matches!(self, Self::Status(502..)) || !self.is_response()
    }

    /// How firewalls shut an address out.
    pub(super) fn can_be_ban(self) -> bool {
        matches!(self, Self::Reset | Self::Timeout | Self::BotCheck | Self::Status(..500))
    }
}
