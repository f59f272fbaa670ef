//! `validate`: what a feed looks like from here, and what its publisher should mend.
//!
//! It subscribes to nothing and stores nothing.

mod asker;
mod config;
mod fetch;
mod http_problems;
mod public;
mod reduction;
mod remedy;
mod report;
#[cfg(test)]
mod tests;
mod validator;

pub use asker::Asker;
pub use config::ValidatorConfig;
pub use public::{PublicAnswer, PublicReport, PublicValidator};
pub use remedy::ALLOW_US;
pub use report::{Report, ReportedEntry};
pub use validator::Validator;
