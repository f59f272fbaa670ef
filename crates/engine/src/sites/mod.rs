//! What is known of each site beyond one process: its pauses, pace, settings and opt-outs.

mod config;
mod optouts;
mod report;
mod settings;
mod sync;
#[cfg(test)]
mod tests;

pub use config::SitesConfig;
pub use mannerly_store::optouts::OptOut;
pub use mannerly_store::sites::activity::{Bucket, Period};
pub use report::SiteReport;
pub use settings::SiteChange;
pub(crate) use sync::{SiteSync, SyncIntervals};
