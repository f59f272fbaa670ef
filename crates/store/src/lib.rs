//! The database, and all of Mannerly's SQL.
//!
//! A query is a function that takes a [`Tx`]. [`Store::read`] and [`Store::write`] run a closure
//! of such calls as one transaction.
//!
//! This crate is internal and makes no promise of stability.

mod backend;
mod backup;
mod connection_string;
mod error;
mod gaps;
mod ids;
mod location;
mod migrations;
mod pending_writes;
mod pool;
mod sql;
mod store;
mod writer;

pub mod articles;
pub mod checks;
pub mod clock_correction;
pub mod clock_record;
pub mod crawls;
pub mod entries;
pub mod events;
pub mod feeds;
pub mod nodes;
pub mod optouts;
pub mod parse_markers;
pub mod processes;
pub mod readers;
mod restores;
pub mod retention;
pub mod sign_ins;
pub mod sites;
pub mod subscriptions;
pub mod tokens;
pub mod transfer;
pub mod validation_requests;
pub mod webhooks;
pub mod websub;

#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use connection_string::may_hold_password;
pub use error::{Error, Result};
pub use gaps::Gap;
pub use location::{Location, LocationError};
pub use sql::Tx;
pub use store::Store;
