//! `mannerly serve` and its API.

mod blog;
mod changes;
mod client;
mod crawls;
mod figures;
pub mod findings;
mod gaps;
mod kills;
mod lifecycle;
pub mod manual;
mod mirror;
mod posts;
mod private;
mod queries;
mod readers;
mod refreshes;
mod refusals;
pub mod stream;
mod subscriptions;
mod tokens;
