//! Webhooks: their receivers, and the sending of events to them.

mod attempt;
mod config;
mod job;
mod outcomes;
mod receivers;
mod sender;
mod signature;
#[cfg(test)]
mod tests;

pub use config::WebhooksConfig;
pub(crate) use job::send_all;
pub use mannerly_store::webhooks::WebhookId;
pub use receivers::{DeliveryCounts, NewWebhook, Webhook, Webhooks};
