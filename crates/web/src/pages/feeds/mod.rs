pub mod analytics;
pub mod list;
pub mod opml;
