//! Text, whatever its format.

mod cleanup;
mod decoding;
mod label;
mod lines;

pub use cleanup::excerpt;
pub(crate) use cleanup::{has_controls, is_control, one_line, owned_bytes, shorten};
pub use decoding::{Decoded, WideEncoding, decode_html};
pub(crate) use decoding::{decode_css, decode_file, decode_file_within};
pub(crate) use label::{encoding_named, encoding_of_label};
pub(crate) use lines::LineCounter;
