//! Bytes to values and back: feeds, pages, CSS, robots.txt, sitemaps, headers, WARC and CSV.
//!
//! This crate is internal and makes no promise of stability.

pub mod article;
mod base;
pub mod cookie_file;
pub mod css;
pub mod feed;
pub mod form;
pub mod gzip;
pub mod headers;
pub mod html;
mod link_list;
pub mod notice;
pub mod redirects_file;
mod references;
pub mod robots;
pub mod sitemap;
pub mod spreadsheet;
pub mod subscriptions;
pub mod text;
pub mod urls;
pub mod warc;
pub mod websub;
pub mod xml;

pub use base::Base;
pub use link_list::LinkList;
pub use references::{NO_LINE, Reference, References};
