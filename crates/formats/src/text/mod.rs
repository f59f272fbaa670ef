//! Text, whatever its format.

mod cleanup;
mod decoding;

pub use cleanup::excerpt;
pub(crate) use cleanup::{has_controls, is_control, one_line};
pub use decoding::{Decoded, WideEncoding, decode};
pub(crate) use decoding::{decode_json, decode_xml};
