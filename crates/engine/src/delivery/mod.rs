//! Getting events to clients. The event stream and the webhooks both follow the one [`Outbox`].

mod attempt;
mod courier;
mod event;
mod outbox;
mod settings;
mod signature;
#[cfg(test)]
mod tests;
mod webhooks;

pub use event::Event;
pub use mannerly_store::events::{EventKind, Position};
pub use mannerly_store::webhooks::WebhookId;
pub use outbox::{Follower, Outbox, Tries};
pub use settings::WebhooksConfig;
pub use webhooks::{NewWebhook, Webhook};
