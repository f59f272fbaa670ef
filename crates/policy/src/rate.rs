use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::openapi::schema::{ObjectBuilder, OneOfBuilder, Type};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// Requests per second. Written `5`, `5/s`, `1/min` or `100/h`; a plain number in JSON output.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize)]
pub struct Rate(f64);

impl Rate {
    const SLOWEST: f64 = 1.0 / 86_400.0;
    const FASTEST: f64 = 1_000_000.0;

    /// `None` unless it lies between one request a day and a million a second.
    pub fn per_second(requests: f64) -> Option<Self> {
        (Self::SLOWEST..=Self::FASTEST).contains(&requests).then_some(Self(requests))
    }

    pub const fn as_per_second(self) -> f64 {
        self.0
    }

    /// The time from one request to the next.
    pub fn spacing(self) -> Duration {
        Duration::from_secs_f64(self.0.recip())
    }
}

/// Rounded, in a form that reads back: `18.5/s`, `6/min`.
impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, unit) = match self.0 {
            rate if rate >= 1.0 => (rate, "s"),
            rate if rate * 60.0 >= 1.0 => (rate * 60.0, "min"),
            rate => (rate * 3600.0, "h"),
        };
        write!(f, "{}/{unit}", ((count * 10.0).round() / 10.0).max(0.1))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a rate; write requests per second, minute or hour, like 5, 5/s or 1/min")]
pub struct RateError(String);

impl FromStr for Rate {
    type Err = RateError;

    fn from_str(text: &str) -> Result<Self, RateError> {
        let error = || RateError(text.to_owned());
        let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
        let seconds = match unit.trim().to_ascii_lowercase().as_str() {
            "s" | "sec" | "second" => 1.0,
            "m" | "min" | "minute" => 60.0,
            "h" | "hour" => 3600.0,
            _ => return Err(error()),
        };
        let count: f64 = count.trim().parse().map_err(|_| error())?;
        Self::per_second(count / seconds).ok_or_else(error)
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a rate like 5, \"5/s\" or \"1/min\"")]
        enum NumberOrText {
            Number(f64),
            Text(String),
        }
        match NumberOrText::deserialize(deserializer)? {
            NumberOrText::Number(number) => number.to_string().parse(),
            NumberOrText::Text(text) => text.parse(),
        }
        .map_err(de::Error::custom)
    }
}

impl PartialSchema for Rate {
    fn schema() -> RefOr<Schema> {
        OneOfBuilder::new()
            .item(ObjectBuilder::new().schema_type(Type::Number))
            .item(ObjectBuilder::new().schema_type(Type::String))
            .description(Some("Requests per second, or text like `5/s` or `1/min`."))
            .into()
    }
}

impl ToSchema for Rate {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_unit_and_prints_it_back() {
        for (text, spacing, printed) in
            [("5", 200, "5/s"), (" 2.5 / s", 400, "2.5/s"), ("1/min", 60_000, "1/min")]
        {
            let rate: Rate = text.parse().unwrap();
            assert_eq!(rate.spacing().as_millis(), spacing);
            assert_eq!(rate.to_string(), printed);
        }
    }

    #[test]
    fn rejects_what_would_stop_or_overflow() {
        for text in ["0", "-1", "NaN", "inf", "1e-300", "5/fortnight", ""] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
    }
}
