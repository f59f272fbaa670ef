//! Sizes, counts and lengths of time, as publishers write them.

/// Publishers write 0 or -1 for a length that they do not know.
pub(super) fn bytes(text: &str) -> Option<u64> {
    let length: i64 = text.trim().replace(',', "").parse().ok()?;
    u64::try_from(length).ok().filter(|&length| length > 0)
}

/// A width, a height or a bitrate, without its fraction.
pub(super) fn size(text: &str) -> Option<u32> {
    let whole = text.trim().trim_end_matches("px").split('.').next()?;
    whole.parse().ok().filter(|&size| size > 0)
}

/// To the nearest second. 0 stands for a duration that is not known.
pub(super) fn duration_seconds(text: &str) -> Option<u32> {
    Some(seconds(text)?.round() as u32).filter(|&seconds| seconds > 0)
}

/// `3723.5`, `62:03.5` or `1:02:03.5`, to the millisecond.
pub(super) fn seconds(text: &str) -> Option<f64> {
    let mut seconds = 0.0;
    for (index, part) in text.split(':').map(str::trim).enumerate() {
        if index > 2 || !part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return None;
        }
        seconds = seconds * 60.0 + part.parse::<f64>().ok()?;
    }
    (seconds <= f64::from(u32::MAX)).then(|| (seconds * 1000.0).round() / 1000.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_in_each_spelling() {
        for text in ["3723", " 62:03\n", "1:02:03", "01:2:3.4", "3722.6", "0:0:3723"] {
            assert_eq!(duration_seconds(text), Some(3723), "{text}");
        }
        for text in ["", "00:00", "-5", "NaN", "1e3", "1::2", "1:2:3:4", "99999999999", "soon"] {
            assert_eq!(duration_seconds(text), None, "{text}");
        }
    }
}
