//! The life of a subscription to a hub, under [WebSub](https://www.w3.org/TR/websub/).
//!
//! A [`Subscription`] changes only through [`Subscription::apply`]. What it wants done is read
//! from it: a request to the hub, or a longer interval between checks.

mod events;
mod offer;
mod rules;
mod status;
#[cfg(test)]
mod tests;

use strum::{AsRefStr, EnumString};
use url::Url;

pub use events::SubscriptionEvent;
pub use offer::{HubOffer, Links, ResponseLinks};
pub use rules::WebSubRules;
pub use status::{WebSubState, WebSubStatus};

use crate::{Note, Time};

/// What we ask of a hub: `hub.mode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum HubMode {
    Subscribe,
    Unsubscribe,
}

/// Where one hub reaches us about one topic, and what it signs with. The URL and the secret are
/// both credentials.
#[derive(derive_more::Debug, Clone, PartialEq, Eq)]
pub struct Callback {
    /// Its last segment is unguessable.
    #[debug(skip)]
    pub url: Url,
    #[debug(skip)]
    pub secret: String,
    /// The secret has travelled without TLS.
    pub exposed: bool,
}

impl Callback {
    pub fn token(&self) -> &str {
        self.url.path().rsplit('/').next().unwrap_or_default()
    }

    /// Whether a signed push can be trusted as much as the feed itself. Not so for an HTTPS feed
    /// whose secret has travelled without TLS.
    pub fn vouches_for(&self, feed: &Url) -> bool {
        !(self.exposed && feed.scheme() == "https")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Subscription {
    pub offer: HubOffer,
    /// One that unsubscribes has left its feed, which may have a new one already.
    pub mode: HubMode,
    /// The feed has a subscriber, and is neither gone nor opted out.
    pub wanted: bool,
    pub callback: Option<Callback>,
    pub lease_end: Option<Time>,
    pub denied: bool,
    /// The hub missed a post, and has pushed nothing since.
    pub unreliable: bool,
    /// Requests since the hub last verified one.
    pub attempts: u32,
    pub next_request: Time,
    /// Why the last request failed, or was denied.
    pub error: Option<Note>,
    /// The latest push whose posts only a check can bring, until a good one has.
    pub notified: Option<Time>,
}

impl Subscription {
    pub fn new(offer: HubOffer, now: Time) -> Self {
        Self {
            offer,
            mode: HubMode::Subscribe,
            wanted: true,
            callback: None,
            lease_end: None,
            denied: false,
            unreliable: false,
            attempts: 0,
            next_request: now,
            error: None,
            notified: None,
        }
    }

    /// When the hub is to be asked next.
    pub fn request_due(&self) -> Option<Time> {
        self.wanted.then_some(self.next_request)
    }

    /// Until when the schedule may count on pushes.
    pub fn pushed_until(&self) -> Option<Time> {
        if self.unreliable { None } else { self.lease_end }
    }

    /// Whether we have asked the hub for this. It may confirm a subscription again at any time.
    /// <https://www.w3.org/TR/websub/#verification-details>
    pub fn agrees_to(&self, mode: HubMode) -> bool {
        self.callback.is_some() && self.mode == mode
    }

    /// The hub gave its lease under TLS, so a failure there is no reason to go without.
    pub fn keeps_to_tls(&self, now: Time) -> bool {
        self.has_lease(now) && self.callback.as_ref().is_some_and(|own| !own.exposed)
    }

    /// An unsubscription that is no longer worth asking for: the lease ends by itself.
    pub fn is_over(&self, rules: &WebSubRules, now: Time) -> bool {
        self.mode == HubMode::Unsubscribe
            && (self.attempts >= rules.unsubscribe_attempts || !self.has_lease(now))
    }

    fn has_lease(&self, now: Time) -> bool {
        self.lease_end.is_some_and(|end| end > now)
    }
}
