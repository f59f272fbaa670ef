//! Puts the pure governors to work: shares each among tasks, and turns its waits into sleeps.

mod controls;
mod permit;
mod registry;
mod run;
mod site;

pub(crate) use permit::Via;
pub use permit::{FailedAttempt, Permit, RetryDecision, SendOutcome};
pub use registry::{Governors, Totals};
pub use run::{Run, RunStep};
pub(crate) use site::Parent;
pub use site::SiteActivity;
