//! Numbers and types as a person says them.

use std::time::Duration;

/// `1 page`, `2 pages`, for nouns with a regular plural.
pub fn count(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `2 hours`, `1 hour 20 minutes`: the largest unit, and the next one if it is not zero.
pub fn duration(duration: Duration) -> String {
    const UNITS: [(u64, &str); 5] =
        [(604_800, "week"), (86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")];

    let seconds = duration.as_secs();
    let mut units = UNITS.into_iter().skip_while(|&(length, _)| length > seconds);
    let Some((length, name)) = units.next() else {
        return format!("{} ms", duration.as_millis());
    };
    let largest = count(seconds / length, name);
    match units.next() {
        Some((next, name)) if seconds % length >= next => {
            format!("{largest} {}", count(seconds % length / next, name))
        }
        _ => largest,
    }
}

/// A deserializer's complaint, with words in place of the name of a Rust type.
pub fn plain_types(complaint: &str) -> String {
    let Some((found, expected)) = complaint.rsplit_once("expected ") else {
        return complaint.to_owned();
    };
    let (name, place) = expected.split_at(expected.find(" at line").unwrap_or(expected.len()));
    let words = match name {
        "u8" => "a whole number up to 255",
        "u16" => "a whole number up to 65535",
        "parsable string" => "a size such as 64MiB",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        _ if name.starts_with("a nonzero ") => "a whole number, 1 or more",
        _ if name.starts_with("struct ") || name == "a map" => "keys with their values",
        _ => name,
    };
    format!("{found}expected {words}{place}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DAY, HOUR, MINUTE, SECOND};

    #[test]
    fn a_duration_has_at_most_two_neighbouring_units() {
        assert_eq!(duration(SECOND / 4), "250 ms");
        assert_eq!(duration(2 * HOUR), "2 hours");
        assert_eq!(duration(HOUR + 20 * MINUTE + SECOND), "1 hour 20 minutes");
        assert_eq!(duration(7 * DAY + HOUR), "1 week");
    }
}
