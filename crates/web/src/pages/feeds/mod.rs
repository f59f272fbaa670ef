pub mod actions;
pub mod analytics;
mod details;
pub mod list;
pub mod opml;
