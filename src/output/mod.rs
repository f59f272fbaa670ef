//! Results, on standard output, in each of the four formats.

pub mod progress;
mod stdout;
mod text;

pub use stdout::{Output, OutputFormat};
pub use text::{Row, Text, or_dash, printable};
