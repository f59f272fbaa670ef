//! Text, whatever its format.

mod cleanup;
mod decoding;
mod lines;

pub use cleanup::excerpt;
pub(crate) use cleanup::{has_controls, is_control, one_line};
pub(crate) use decoding::decode_file;
pub use decoding::{Decoded, WideEncoding, decode_html};
pub(crate) use lines::LineCounter;
