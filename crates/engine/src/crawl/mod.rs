//! Site audits.
//!
//! A [`Crawler`] passes pages between two parts. The `frontier` lives in the database: it takes in
//! batches of results and hands out what is pending. Each site's `lane` asks the governor, obeys
//! robots.txt and makes the requests.

mod archive;
mod chain;
mod comparisons;
mod config;
mod crawler;
mod crawls;
mod doubts;
mod ending;
mod errands;
mod frontier;
mod inventory;
mod job;
mod lane;
mod lifecycle;
mod links;
mod live;
mod options;
mod origins;
mod queries;
mod queue;
mod schedules;
mod service;
mod visit;

pub use config::CrawlConfig;
pub use crawler::{Crawler, Snapshot};
pub use crawls::Crawls;
pub use mannerly_policy::crawl::{Change, Counts, CrawlState, Difference, Field, PageStatus};
pub use mannerly_store::crawls::diff::PageChange;
pub use mannerly_store::crawls::failures::Failure;
pub use mannerly_store::crawls::pages::Page;
pub use mannerly_store::crawls::schedules::ScheduleId;
pub use mannerly_store::crawls::{Crawl, CrawlId, Live, Part, Waiting};
pub use options::CrawlOptions;
pub use schedules::{CrawlSchedule, NewSchedule};

/// A page that waits for its request.
type Pending = mannerly_store::crawls::frontier::Pending<chain::Chain>;

#[cfg(test)]
mod tests;
