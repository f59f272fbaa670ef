//! Puts the pure governors to work: shares each among tasks, and turns its waits into sleeps.

mod permit;
mod run;
mod site;
mod sites;

pub use permit::{Outcome, Permit, Refusal};
pub(crate) use run::Parent;
pub use run::{Run, Step};
pub use site::Activity;
pub use sites::{Sites, Totals};
