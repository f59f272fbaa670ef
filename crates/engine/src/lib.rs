//! Mannerly's jobs. The command line and the web front end both get them from an [`Engine`].
//!
//! This crate is internal and makes no promise of stability.

pub mod access;
pub mod articles;
mod batcher;
pub mod clock;
mod config;
mod cpu;
pub mod crawl;
pub mod database;
pub mod discover;
mod engine;
mod error;
pub mod events;
pub mod feeds;
pub mod given_headers;
mod marker;
pub mod nodes;
mod patch;
mod probe;
mod process;
pub mod readers;
mod relay;
pub mod serve;
pub mod sites;
#[cfg(test)]
mod testing;
pub mod validate;
pub mod webhooks;
pub mod websub;

pub use config::{Config, ConfigError};
pub use engine::{Engine, EngineOptions};
pub use error::{Error, Result};
