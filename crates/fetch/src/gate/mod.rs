//! Puts the pure governors to work: shares each among tasks, and turns its waits into sleeps.

mod controls;
mod permit;
mod run;
mod site;
mod sites;
mod verdict;

pub(crate) use permit::Via;
pub use permit::{Outcome, Permit, Ruling, Setback};
pub(crate) use run::Parent;
pub use run::{Run, Step};
pub use site::Activity;
pub use sites::{Sites, Totals};
