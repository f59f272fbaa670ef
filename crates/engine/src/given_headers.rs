//! The headers that a user gives for a crawl or a feed.
//!
//! No error quotes one, since it may be a credential in either half.

use http::{HeaderMap, HeaderName, HeaderValue, header};
use mannerly_policy::Note;

use crate::{Error, Result};

const OURS: [HeaderName; 5] = [
    header::USER_AGENT,
    header::HOST,
    header::CONNECTION,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
];

/// From `Name: value`. A line without a colon gets an empty name, which [`checked`] refuses.
pub fn split(line: &str) -> (&str, &str) {
    line.split_once(':').unwrap_or_default()
}

pub(crate) fn checked<'a>(
    given: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<HeaderMap> {
    let invalid = |message| Error::Invalid(Note::new("bad_header", message));
    let mut headers = HeaderMap::new();
    for (number, (name, value)) in (1..).zip(given) {
        let wrong = || invalid(format!("header number {number} is not of the form 'Name: value'"));
        let name = HeaderName::try_from(name.trim()).map_err(|_| wrong())?;
        if OURS.contains(&name) {
            return Err(invalid(format!("no header can set {name}, which Mannerly sets itself")));
        }
        let value = HeaderValue::try_from(value.trim()).map_err(|_| wrong())?;
        headers.try_append(name, value).map_err(|_| wrong())?;
    }
    Ok(headers)
}
