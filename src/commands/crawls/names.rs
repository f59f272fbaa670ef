//! The names that flags take, in any case and with `-` for `_`.

use mannerly_engine::crawl::{Check, FindingCode, PageStatus, Severity};
use mannerly_policy::audit::plain_name;

pub const ID_HELP: &str = "As `crawls list` shows it, or `last`";

pub fn status(text: &str) -> Result<PageStatus, String> {
    one_of("statuses", PageStatus::ALL, text)
}

pub fn severity(text: &str) -> Result<Severity, String> {
    one_of("severities", Severity::ALL, text)
}

pub fn code(text: &str) -> Result<FindingCode, String> {
    one_of("codes", FindingCode::ALL, text)
}

pub fn check(text: &str) -> Result<Check, String> {
    one_of("checks that can be skipped", Check::ALL, text)
}

fn one_of<T: AsRef<str> + Copy>(kind: &str, all: &[T], text: &str) -> Result<T, String> {
    let name = plain_name(text);
    all.iter().copied().find(|known| known.as_ref() == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(AsRef::as_ref).collect();
        format!("the {kind} are {}", names.join(", "))
    })
}
