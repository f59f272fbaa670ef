//! Values as a page says them. These are methods, since that is what templates call most easily.

use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use bytesize::ByteSize;
use mannerly_policy::words::{count, duration};
use mannerly_policy::{DAY, SECOND, Time};

pub trait NumberWords: Copy + Into<u64> {
    /// `12,345`
    fn grouped(&self) -> String {
        let digits = (*self).into().to_string();
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        groups.collect::<Vec<_>>().join(",")
    }

    /// `1 page`, `12,345 pages`
    fn of(&self, noun: &str) -> String {
        format!("{} {noun}{}", self.grouped(), if (*self).into() == 1 { "" } else { "s" })
    }

    fn in_bytes(&self) -> String {
        ByteSize((*self).into()).display().si().to_string()
    }
}

impl NumberWords for u32 {}
impl NumberWords for u64 {}

pub trait DurationWords {
    fn in_words(&self) -> String;
    /// `30 days`, where `in_words` would count weeks.
    fn in_days(&self) -> String;
}

impl DurationWords for Duration {
    fn in_words(&self) -> String {
        duration(*self)
    }

    fn in_days(&self) -> String {
        if *self < DAY { duration(*self) } else { count(self.as_secs() / DAY.as_secs(), "day") }
    }
}

pub trait Sentences {
    fn capitalised(&self) -> String;
    /// The engine's messages are written to follow `error:`.
    fn sentence(&self) -> String;
}

impl Sentences for str {
    fn capitalised(&self) -> String {
        // An address or a name at the start stays as it is spelt.
        let is_word = self.split(' ').next().is_some_and(|word| !word.contains(['.', '/', '_']));
        match self.split_at_checked(1) {
            Some((first, rest)) if is_word => first.to_uppercase() + rest,
            _ => self.to_owned(),
        }
    }

    fn sentence(&self) -> String {
        self.capitalised() + if self.ends_with(['.', '?', '!']) { "" } else { "." }
    }
}

/// A time in words, with the exact one for whoever points at it.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ at }}" title="{{ at }}">{{ words }}</time>"#
)]
pub struct RelativeTime {
    at: Time,
    words: String,
}

impl HtmlSafe for RelativeTime {}

pub trait TimeWords {
    /// `5 minutes ago`, `in 2 hours`
    fn relative(&self, now: &Time) -> RelativeTime;
    fn written(&self, format: &str) -> String;

    fn date(&self) -> String {
        self.written("%-d %b %Y")
    }

    fn clock(&self) -> String {
        self.written("%-d %b, %H:%M:%S")
    }
}

impl TimeWords for Time {
    fn relative(&self, now: &Time) -> RelativeTime {
        let words = match now.since(*self) {
            _ if self > now => format!("in {}", roughly(self.since(*now).max(SECOND))),
            past if past > 30 * DAY => format!("on {}", self.date()),
            past if past >= SECOND => format!("{} ago", roughly(past)),
            _ => "just now".to_owned(),
        };
        RelativeTime { at: *self, words }
    }

    fn written(&self, format: &str) -> String {
        jiff::Timestamp::from(*self).strftime(format).to_string()
    }
}

/// Rounded to one unit.
fn roughly(span: Duration) -> String {
    let seconds = span.as_secs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let unit = units.into_iter().find(|&(length, _)| seconds >= length + length / 2);
    let (length, name) = unit.unwrap_or((1, "second"));
    count((seconds + length / 2) / length, name)
}

#[cfg(test)]
mod tests {
    use mannerly_policy::{HOUR, MINUTE};

    use super::*;

    #[test]
    fn numbers_are_grouped_by_thousands() {
        assert_eq!(
            [0_u64, 999, 1000, 1_234_567].map(|n| n.grouped()),
            ["0", "999", "1,000", "1,234,567"]
        );
    }

    #[test]
    fn a_time_is_rounded_to_one_unit() {
        let now = Time::UNIX_EPOCH + 100 * DAY;
        let words = [now - 5 * MINUTE, now, now + 2 * HOUR - MINUTE, Time::UNIX_EPOCH]
            .map(|time| time.relative(&now).words);
        assert_eq!(words, ["5 minutes ago", "just now", "in 2 hours", "on 1 Jan 1970"]);
    }

    #[test]
    fn a_sentence_leaves_an_address_as_it_is_spelt() {
        assert_eq!("there is no feed".sentence(), "There is no feed.");
        assert_eq!("example.com is opted out".sentence(), "example.com is opted out.");
        assert_eq!("é".sentence(), "é.");
    }
}
