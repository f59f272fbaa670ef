//! Gets due feeds checked. It picks sites, not feeds: a site is claimed in the store, and one
//! task, a [`visit`], works through its due feeds. The [`service`] keeps picking the sites that
//! are ready; a [`poll`] goes once through those that are due.

mod backlog;
mod crew;
mod orders;
mod poll;
mod service;
mod tally;
mod visit;

pub use poll::{Polled, Which};
pub use service::SchedulerOptions;
pub use tally::{Progress, Tally};
