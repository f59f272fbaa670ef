//! One module for each command.

mod articles;
pub mod changes;
pub mod crawl;
pub mod crawls;
pub mod database;
pub mod demo;
pub mod entries;
pub mod feeds;
pub mod keys;
pub mod optout;
pub mod poll;
pub mod readers;
pub mod reference;
mod refresh;
pub mod serve;
pub mod sites;
pub mod tokens;
pub mod validate;
