//! The HTTP front end: it translates requests for the engine, and writes what comes back.
//!
//! This crate is internal and makes no promise of stability.

mod api;
mod app;
mod auth;
mod bot;
mod connection;
mod extract;
mod health;
mod listener;
mod metrics;
mod mirror;
mod named_crawl;
mod observe;
mod openapi;
mod opml;
mod pages;
mod paging;
mod parameters;
mod payload;
mod problem;
mod report;
mod router;
mod websub;

pub use listener::{BindError, Listener, Listeners};
