//! Tests of the built binary, against servers on loopback.

#![allow(clippy::unwrap_used, reason = "a failure here should fail the test")]

mod audit;
mod crawl;
mod door;
mod faults;
mod feeds;
mod nodes;
mod pages;
mod promises;
mod reference;
mod render;
mod serve;
mod service;
mod sites;
mod support;
mod validate;
mod websub;
