//! A page's forms, and what a browser would send for one
//! (<https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#form-submission-2>).

mod model;
mod reader;
mod submission;
#[cfg(test)]
mod tests;

pub use model::{Field, Form};
pub use reader::PageForms;
pub use submission::Submission;
