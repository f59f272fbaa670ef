//! Parts of messages about a feed.

use bytesize::ByteSize;
use itertools::Itertools;

/// `entry 3`, or `entries 1, 2, 3 and 7 more`.
pub(super) fn entry_numbers(numbers: &[usize]) -> String {
    const SHOWN: usize = 3;
    let shown = numbers.iter().take(SHOWN).join(", ");
    match numbers.len() {
        1 => format!("entry {shown}"),
        ..=SHOWN => format!("entries {shown}"),
        all => format!("entries {shown} and {} more", all - SHOWN),
    }
}

/// `8 MiB`
pub(super) fn in_bytes(count: usize) -> String {
    ByteSize::b(count as u64).to_string().replace(".0 ", " ")
}
