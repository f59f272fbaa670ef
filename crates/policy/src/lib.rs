//! Mannerly's decisions. Nothing here does I/O or reads a clock: `now` is always an argument.
//!
//! This crate is internal and makes no promise of stability.

pub mod articles;
pub mod audit;
pub mod clock;
pub mod connectivity;
pub mod crashes;
pub mod crawl;
pub mod failure_causes;
pub mod governor;
mod groups;
pub mod identity;
pub mod nodes;
mod note;
pub mod presence;
mod rate;
pub mod refresh;
pub mod retry;
pub mod routes;
pub mod schedule;
mod site;
mod text_serde;
mod time;
pub mod websub;
pub mod words;

pub use groups::{Groups, OverlapError};
pub use note::Note;
pub use rate::{Rate, RateError};
pub use site::{RegistrySuffixError, Site, SiteError};
pub use time::{DAY, HOUR, MINUTE, SECOND, Time, TimeError, timeout};
