//! Reading a baseline: the findings of some crawl, as `crawls findings` printed them in JSON.

use std::fs;
use std::path::{Path, PathBuf};

use mannerly_policy::Note;
use mannerly_policy::audit::FindingCode;
use mannerly_store::crawls::CrawlId;
use mannerly_store::crawls::findings::Finding;
use serde::Deserialize;
use serde_json::{Deserializer, Map, Value};

use crate::{Error, Result};

/// The findings that are known, and so do not fail a build.
#[derive(Debug, Clone)]
pub struct Baseline {
    pub(super) path: PathBuf,
    pub(super) findings: Vec<Finding>,
    /// How many more have a code that this release does not give.
    pub(super) unknown_codes: u64,
}

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("{0}")]
    File(#[from] std::io::Error),
    #[error("it is empty, and one with no findings holds `[]`")]
    Empty,
    #[error("it is in UTF-16, as Windows PowerShell writes files, and must be in UTF-8")]
    Utf16,
    #[error("it is CSV, not JSON")]
    Csv,
    #[error("it is not JSON")]
    NotJson,
    #[error("it holds a crawl, not that crawl's findings")]
    Crawl,
    #[error("it holds one part of an API list, not the array of its `items`")]
    ApiList,
    #[error("it is not a list of findings: {0}")]
    Malformed(#[from] serde_json::Error),
}

#[derive(Deserialize)]
#[serde(expecting = "a finding with `code`, `page` and `url`")]
struct Entry {
    code: String,
    page: String,
    url: String,
    file: Option<String>,
    line: Option<u32>,
    text: Option<String>,
    http_status: Option<u16>,
    message: Option<String>,
    since: Option<i64>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let entries = fs::read(path).map_err(Unreadable::from).and_then(|bytes| parse(&bytes));
        let entries = entries.map_err(|cause| {
            let message = format!(
                "cannot read the baseline {}: {cause}; after a crawl, \
                 `mannerly crawls findings last --format json` prints one",
                path.display()
            );
            Error::Invalid(Note::new("bad_baseline", message))
        })?;
        let listed = entries.len();
        let findings: Vec<_> = entries.into_iter().filter_map(Entry::into_finding).collect();
        let unknown_codes = (listed - findings.len()) as u64;
        Ok(Self { path: path.to_owned(), findings, unknown_codes })
    }
}

impl Entry {
    fn into_finding(self) -> Option<Finding> {
        let Self { code, page, url, file, line, text, http_status, message, since } = self;
        let code: FindingCode = code.parse().ok()?;
        let (message, since) = (message.unwrap_or_default(), CrawlId(since.unwrap_or_default()));
        let severity = code.severity();
        Some(Finding { code, severity, page, file, line, text, url, http_status, message, since })
    }
}

/// Takes one array, or an object on each line.
fn parse(bytes: &[u8]) -> Result<Vec<Entry>, Unreadable> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    match bytes.trim_ascii_start() {
        [] => Err(Unreadable::Empty),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..] => Err(Unreadable::Utf16),
        [b'[', ..] => Ok(serde_json::from_slice(bytes)?),
        [b'{', ..] => {
            let entries: Result<_, _> = Deserializer::from_slice(bytes).into_iter().collect();
            entries.map_err(|error| other_object(bytes).unwrap_or(error.into()))
        }
        text if text.starts_with(b"code,") => Err(Unreadable::Csv),
        _ => Err(Unreadable::NotJson),
    }
}

/// Names what Mannerly prints elsewhere, and is easily saved in place of the findings.
fn other_object(bytes: &[u8]) -> Option<Unreadable> {
    let object: Map<String, Value> = serde_json::from_slice(bytes).ok()?;
    if object.contains_key("state") && object.contains_key("pages") {
        return Some(Unreadable::Crawl);
    }
    object.contains_key("items").then_some(Unreadable::ApiList)
}
