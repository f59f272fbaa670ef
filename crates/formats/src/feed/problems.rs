//! What a publisher should mend in a document that could be read.

use std::borrow::Cow;
use std::collections::HashSet;

use mannerly_policy::Note;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::wording::entry_numbers;
use super::{Document, ParsedEntry};
use crate::text::{Decoded, LineCounter, excerpt};
use crate::xml::{Repair, Tree};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    /// Some readers will refuse the feed, or lose posts.
    Error,
    /// The feed works, but worse than it could.
    Warning,
    Info,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = FeedProblem)]
pub struct FeedProblem {
    pub severity: Severity,
    #[serde(flatten)]
    pub note: Note,
    /// Such as `line 12`, `entry 3` or `HTTP headers`.
    pub place: String,
    pub remedy: Cow<'static, str>,
}

impl FeedProblem {
    pub fn new(
        severity: Severity,
        note: Note,
        place: impl Into<String>,
        remedy: &'static str,
    ) -> Self {
        Self { severity, note, place: place.into(), remedy: remedy.into() }
    }
}

pub(super) fn find(
    decoded: &Decoded,
    tree: Option<&Tree>,
    document: &Document,
) -> Vec<FeedProblem> {
    let mut problems = Vec::new();
    for (repair, line) in tree.map(Tree::repairs).unwrap_or_default() {
        problems.push(repaired(repair, line));
    }
    problems.extend(bad_bytes(decoded));
    check_guids(&document.entries, &mut problems);
    check_dates(&document.entries, &mut problems);
    check_links(&document.entries, &mut problems);
    check_feed(document, &mut problems);
    problems
}

fn repaired(repair: Repair, line: usize) -> FeedProblem {
    let (fault, remedy) = match repair {
        Repair::ControlCharacter => {
            ("a control character", "Remove control characters from the text.")
        }
        Repair::TextBeforeStart => {
            ("something before its start", "Send nothing before <?xml, not even a blank line.")
        }
        Repair::TextAfterEnd => ("something after its end", "Send nothing after the last end tag."),
        Repair::BareAmpersand => ("a bare &", "Write & as &amp;, also in links."),
        Repair::HtmlEntity => (
            "an entity that only HTML knows",
            "Write the character itself, or its number: &#160; for &nbsp;.",
        ),
        Repair::BareLessThan => ("a < that opens no tag", "Write < as &lt;."),
        Repair::BadAttribute => (
            "an attribute without a quoted value",
            "Put each value in straight quotes, and write a quote within it as &quot;.",
        ),
        Repair::UndeclaredPrefix => {
            ("a prefix that is not declared", "Declare each prefix with xmlns on the root element.")
        }
        Repair::UnclosedElement => (
            "an element that is never closed",
            "Close each element, and escape HTML or wrap it in CDATA.",
        ),
        Repair::StrayEndTag => {
            ("an end tag that closes nothing", "Remove it, and escape HTML or wrap it in CDATA.")
        }
    };
    let message =
        format!("The XML has {fault}. It was repaired, but strict readers refuse the whole feed.");
    FeedProblem::new(
        Severity::Error,
        Note::new("ill_formed_xml", message),
        format!("line {line}"),
        remedy,
    )
}

fn bad_bytes(decoded: &Decoded) -> Option<FeedProblem> {
    if !decoded.lossy {
        return None;
    }
    let at = decoded.text.find(char::REPLACEMENT_CHARACTER)?;
    let message = format!("Some bytes are not valid {}, and were replaced by �.", decoded.encoding);
    Some(FeedProblem::new(
        Severity::Error,
        Note::new("bad_encoding", message),
        format!("line {}", LineCounter::new(&decoded.text).line_at(at)),
        "Send UTF-8, or name the true encoding in the Content-Type header or the XML declaration.",
    ))
}

/// The first entry that is `faulty`, and the place of all that are: `entries 1, 2, 3 and 7 more`.
fn find_entries<'a>(
    entries: &'a [ParsedEntry],
    mut faulty: impl FnMut(&'a ParsedEntry) -> bool,
) -> Option<(&'a ParsedEntry, String)> {
    let numbered = (1..).zip(entries).filter(|(_, entry)| faulty(entry));
    let numbers: Vec<usize> = numbered.map(|(number, _)| number).collect();
    Some((&entries[numbers.first()? - 1], entry_numbers(&numbers)))
}

fn check_guids(entries: &[ParsedEntry], problems: &mut Vec<FeedProblem>) {
    const REMEDY: &str = "Give each entry a guid or id of its own, and never change it.";
    if let Some((_, place)) = find_entries(entries, |entry| entry.guid.is_none()) {
        let message = "Entries have no guid, so readers may show an edited post twice.";
        let note = Note::new("missing_guid", message);
        problems.push(FeedProblem::new(Severity::Warning, note, place, REMEDY));
    }
    let mut seen = HashSet::new();
    let repeated = find_entries(entries, |entry| entry.guid.is_some() && !seen.insert(&entry.guid));
    if let Some((entry, place)) = repeated {
        let guid = excerpt(entry.guid.as_deref().unwrap_or_default());
        let message =
            format!("The guid {guid:?} is repeated, so many readers show only one of its posts.");
        let note = Note::new("repeated_guid", message);
        problems.push(FeedProblem::new(Severity::Error, note, place, REMEDY));
    }
}

fn check_dates(entries: &[ParsedEntry], problems: &mut Vec<FeedProblem>) {
    const REMEDY: &str = "Write dates like Tue, 03 Mar 2026 09:15:00 +0100 in RSS, and like 2026-03-03T09:15:00+01:00 in Atom and JSON Feed.";
    if let Some((entry, place)) = find_entries(entries, |entry| entry.unreadable_date.is_some()) {
        let date = entry.unreadable_date.as_deref().unwrap_or_default();
        let note = Note::new("unreadable_date", format!("The date {date:?} cannot be read."));
        problems.push(FeedProblem::new(Severity::Warning, note, place, REMEDY));
    }
    let is_undated =
        |entry: &ParsedEntry| entry.date().is_none() && entry.unreadable_date.is_none();
    if let Some((_, place)) = find_entries(entries, is_undated) {
        let message = "Entries have no date, so the time when they are first seen stands in.";
        let note = Note::new("missing_date", message);
        problems.push(FeedProblem::new(Severity::Info, note, place, REMEDY));
    }
}

fn check_links(entries: &[ParsedEntry], problems: &mut Vec<FeedProblem>) {
    let has_no_link = |entry: &ParsedEntry| entry.url.is_none() && entry.enclosures.is_empty();
    if let Some((_, place)) = find_entries(entries, has_no_link) {
        let note = Note::new("missing_link", "Entries have no link that a reader could open.");
        let remedy = "Link each entry to its web page.";
        problems.push(FeedProblem::new(Severity::Info, note, place, remedy));
    }
}

fn check_feed(document: &Document, problems: &mut Vec<FeedProblem>) {
    if document.title.is_none() {
        let note = Note::new("missing_title", "The feed has no title.");
        problems.push(FeedProblem::new(Severity::Warning, note, "feed", "Give it one."));
    }
    if let Some(left_out) = &document.left_out {
        let place = entry_numbers(&left_out.numbers);
        let remedy = "Shorten the post, and link to its images in place of embedding them.";
        problems.push(FeedProblem::new(Severity::Error, left_out.note(), place, remedy));
    } else if document.entries.is_empty() {
        let note = Note::new("no_entries", "The feed has no entries.");
        let remedy = "List the latest posts, however old.";
        problems.push(FeedProblem::new(Severity::Info, note, "feed", remedy));
    }
}
