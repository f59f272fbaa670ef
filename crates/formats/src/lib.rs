//! Bytes to values and back: feeds, pages, robots.txt, sitemaps, headers, WARC and CSV.
//!
//! This crate is internal and makes no promise of stability.

pub mod feed;
pub mod gzip;
pub mod headers;
pub mod html;
mod link_list;
pub mod notice;
pub mod robots;
pub mod sitemap;
pub mod spreadsheet;
pub mod subscriptions;
pub mod text;
pub mod urls;
pub mod warc;
pub mod websub;
pub mod xml;

pub use link_list::LinkList;
