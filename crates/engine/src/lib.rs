//! Mannerly's jobs. The command line and the web front end both drive them through [`Engine`].
//!
//! This crate is internal and makes no promise of stability.

pub mod access;
pub mod clock;
mod config;
pub mod crawl;
pub mod database;
pub mod delivery;
mod engine;
mod error;
pub mod feeds;
pub mod given_headers;
pub mod nodes;
mod process;
pub mod serve;
pub mod sites;
#[cfg(test)]
mod testing;
pub mod validate;
pub mod websub;

pub use config::{Config, ConfigError};
pub use engine::{Engine, Options};
pub use error::{Error, Result};
