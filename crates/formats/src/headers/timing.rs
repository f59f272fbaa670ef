//! The headers that tell a time: Retry-After (RFC 9110, section 10.2.3), Date and Age.

use std::time::Duration;

use http::HeaderMap;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::Offset;
use mannerly_policy::Time;

use super::syntax::{seconds, values};

/// The wait that the server asks for. `None` if it is zero, past or unreadable.
pub fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    let until = |text: &str| Some(date(text)?.since(server_time(headers, now)));
    // A proxy that adds a value of its own may join the two with a comma.
    let longest = |text: &str| text.split(',').map(str::trim).filter_map(seconds).max();
    values(headers, "retry-after")
        .filter_map(|text| until(&text).or_else(|| longest(&text)))
        .max()
        .filter(|wait| !wait.is_zero())
}

/// The server's own clock, against which its other times are measured.
pub fn server_time(headers: &HeaderMap, now: Time) -> Time {
    values(headers, "date").find_map(|text| date(&text)).unwrap_or(now)
}

pub fn has_age(headers: &HeaderMap) -> bool {
    values(headers, "age").any(|age| seconds(&age).is_some_and(|age| !age.is_zero()))
}

/// The three forms of RFC 9110, section 5.6.7, whatever their weekday, and RFC 3339.
pub fn date(text: &str) -> Option<Time> {
    let obsolete = || {
        let (_weekday, rest) = text.split_once(' ')?;
        ["%d-%b-%y %H:%M:%S GMT", "%b %e %H:%M:%S %Y"]
            .into_iter()
            .find_map(|form| Offset::UTC.to_timestamp(DateTime::strptime(form, rest).ok()?).ok())
    };
    let usual = DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok();
    usual.or_else(obsolete).or_else(|| text.parse().ok()).map(Time::from)
}
