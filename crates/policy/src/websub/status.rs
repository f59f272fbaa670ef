//! A subscription as people and clients see it.

use serde::Serialize;
use utoipa::ToSchema;

use super::Subscription;
use crate::{Note, Time};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = WebSubState)]
pub enum WebSubState {
    /// The feed names no hub, or its hub is not used.
    #[default]
    None,
    /// The hub has not verified the subscription yet, or its lease has run out.
    Pending,
    Active,
    Denied,
    /// The hub missed a post, and has pushed nothing since.
    Unreliable,
}

/// A feed's WebSub subscription.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = WebSub)]
pub struct WebSubStatus {
    pub state: WebSubState,
    pub hub: Option<String>,
    /// The end of the lease.
    pub expires: Option<Time>,
    /// Why the last request to the hub failed, or was denied.
    pub error: Option<Note>,
}

impl Subscription {
    /// `reachable` says whether the service has a public URL.
    pub fn state(&self, reachable: bool, now: Time) -> WebSubState {
        if self.has_lease(now) {
            if self.unreliable { WebSubState::Unreliable } else { WebSubState::Active }
        } else if !reachable || !self.wanted {
            WebSubState::None
        } else if self.denied {
            WebSubState::Denied
        } else {
            WebSubState::Pending
        }
    }

    /// `hub` is the hub's URL as it may be shown.
    pub fn status(&self, hub: String, reachable: bool, now: Time) -> WebSubStatus {
        let expires = self.lease_end.filter(|&end| end > now);
        WebSubStatus {
            state: self.state(reachable, now),
            hub: Some(hub),
            expires,
            error: self.error.clone(),
        }
    }

    /// The state in words, for the schedule's explanation.
    pub fn reason(&self, state: WebSubState, hub: &str) -> Note {
        let end = self.lease_end.unwrap_or(Time::MIN);
        let next = self.next_request;
        let (code, words) = match (state, &self.error) {
            (WebSubState::None, _) if !self.wanted => (
                "websub_unused",
                "is not used while the feed has no subscriber, is gone or is opted out".into(),
            ),
            (WebSubState::None, _) => (
                "websub_no_public_url",
                "is not used, as it has no public URL to push to; `serve --public-url` gives one"
                    .into(),
            ),
            (WebSubState::Pending, None) => (
                "websub_pending",
                "has not verified the subscription yet, so the normal schedule holds".into(),
            ),
            (WebSubState::Pending, Some(error)) => (
                "websub_failing",
                format!("is tried again at {next}, and the normal schedule holds: {error}"),
            ),
            (WebSubState::Denied, _) => (
                "websub_denied",
                format!(
                    "denied the subscription, so the normal schedule holds; it is asked again \
                     at {next}"
                ),
            ),
            (WebSubState::Active, _) => {
                ("websub_active", format!("has an active subscription, whose lease ends at {end}"))
            }
            (WebSubState::Unreliable, _) => (
                "websub_unreliable",
                format!(
                    "is unreliable: it missed a post, so the normal schedule holds until it \
                     pushes again; the lease ends at {end}"
                ),
            ),
        };
        Note::new(code, format!("The WebSub hub {hub} {words}."))
    }
}
