//! Site audits.
//!
//! [`Crawls`] creates and reads crawls, and a [`Crawler`] runs one. Start reading at
//! `page::crawl_page`, which shows a page's way from robots.txt to its result, and go on to
//! `Frontier::write_batch`, which stores the results and turns links into pending rows. `Crawler::run`
//! shows the stages of a whole crawl, of which the last, the review, works out the findings.

mod archive;
mod baseline;
mod baseline_file;
mod batch;
mod claim;
mod collector;
mod comparison_cache;
mod config;
mod configured_options;
mod content;
mod crawler;
mod crawls;
mod download;
mod ending;
mod enqueue;
mod extents;
mod fetcher;
mod findings;
mod flaws;
mod folder;
mod folder_download;
mod former_pages;
mod frontier;
mod history;
mod link_resolver;
mod live;
mod local_options;
mod locator;
mod new_crawl;
mod options;
mod other_hosts;
mod outside;
mod page;
mod page_result;
mod parse_guard;
mod parsed_file;
mod pending_page;
mod references;
mod removal;
mod render;
mod review;
mod robots;
mod schedules;
mod service;
mod session;
mod settings;
mod settled;
mod silent_refusals;
mod site_queue;
mod site_queues;
mod sitemaps;
mod target_redirects;
mod written_document;

pub use baseline::BaselineComparison;
pub use baseline_file::Baseline;
pub use config::CrawlConfig;
pub use crawler::{CrawlSnapshot, Crawler};
pub use crawls::Crawls;
pub use findings::FindingFilter;
pub use history::CrawlName;
pub use local_options::LocalOptions;
pub use mannerly_policy::audit::{
    Check, Coverage, FailOn, FindingCode, FindingCounts, FindingKind, Scores, Severity, Unchecked,
};
pub use mannerly_policy::crawl::{
    ChangeKind, Counts, CrawlState, Difference, DifferenceField, PageStatus, is_placeholder,
    without_placeholder,
};
pub use mannerly_store::crawls::diff::PageChange;
pub use mannerly_store::crawls::failures::PageFailure;
pub use mannerly_store::crawls::findings::{
    Finding, FindingChange, FindingChangeKind, FindingGroup, GroupId,
};
pub use mannerly_store::crawls::pages::Page;
pub use mannerly_store::crawls::schedules::ScheduleId;
pub use mannerly_store::crawls::{Crawl, CrawlId, Live, Part, Waiting};
pub use options::CrawlOptions;
pub use schedules::{CrawlSchedule, KeepChange, NewSchedule};

#[cfg(test)]
mod tests;
