//! What is known of each site beyond one process: its pauses, pace, settings and opt-outs.

mod config;
mod keeper;
mod optouts;
mod report;
mod settings;
#[cfg(test)]
mod tests;

pub use config::SitesConfig;
pub(crate) use keeper::{Intervals, Keeper};
pub use mannerly_store::optouts::OptOut;
pub use mannerly_store::sites::activity::{Bucket, Period};
pub use report::SiteReport;
pub use settings::SiteChange;
