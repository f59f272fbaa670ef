//! Puts the pure governors to work: shares each among tasks, and turns its waits into sleeps.

mod controls;
mod permit;
mod registry;
mod run;
mod site;

pub(crate) use permit::Via;
pub use permit::{Outcome, Permit, Ruling, Setback};
pub use registry::{Sites, Totals};
pub use run::{Run, Step};
pub use site::Activity;
pub(crate) use site::Parent;
