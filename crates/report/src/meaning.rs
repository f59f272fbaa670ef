//! What each state means to a reader, in reports and on the web pages.

use mannerly_engine::crawl::{
    ChangeKind, Check, DifferenceField, FindingCode, PageFailure, PageStatus, Severity, Unchecked,
};

use crate::wording::NumberWords;

/// `3 errors`. What is unverified is no fault, and is counted in references.
pub fn amount(code: &FindingCode, findings: &u64) -> String {
    findings.of(match code.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Unknown => "reference",
    })
}

pub fn of_failure(failure: &PageFailure) -> &'static str {
    match (failure.status, failure.http_status) {
        (PageStatus::NotFound, _) => "The page does not exist. Mend the links to it.",
        (PageStatus::RateLimited, Some(_)) => "The site asked us to wait. The page may well exist.",
        (PageStatus::RateLimited, None) => "Never reached. The page may well exist.",
        (PageStatus::Challenged, _) => {
            "A bot check answered in its place. The page may well exist."
        }
        (_, Some(500..)) => "The server had an error.",
        (_, Some(400..)) => "The server would not give the page.",
        (_, Some(_)) => "The answer could not be used, or redirects in a loop.",
        (_, None) => "The server gave no answer.",
    }
}

pub fn of_unchecked(reason: &Unchecked) -> &'static str {
    match reason {
        Unchecked::RateLimited => "A site asked us to wait.",
        Unchecked::Challenged => "A bot check answered.",
        Unchecked::Disallowed => "We may not ask for them.",
        Unchecked::TimedOut => "No answer came in time.",
        Unchecked::Inconclusive => "A visitor may see no fault.",
        Unchecked::Skipped => "Past a limit, or not followed.",
        Unchecked::Pending => "The crawl stopped first.",
    }
}

pub fn of_check(check: &Check) -> &'static str {
    match check {
        Check::Assets => "assets",
        Check::Outside => "other sites",
        Check::Fragments => "fragments",
    }
}

/// `None` where the page's differences say it better.
pub fn of_change(change: &ChangeKind) -> Option<&'static str> {
    Some(match change {
        ChangeKind::New => "The site now leads to it.",
        ChangeKind::Reached => "The older crawl cannot tell. It may well have been there.",
        ChangeKind::Changed => return None,
        ChangeKind::Fixed => "It works again.",
        ChangeKind::Broken => "It worked, and now fails.",
        ChangeKind::Gone => "It worked, and no longer exists.",
        ChangeKind::Unlinked => "Nothing links to it any more.",
        ChangeKind::NotReached => "The newer crawl cannot tell. It may well be fine.",
    })
}

/// The status is shown apart from the other differences, and so has no label.
pub fn of_field(field: &DifferenceField) -> Option<&'static str> {
    match field {
        DifferenceField::Status => None,
        DifferenceField::HttpStatus => Some("HTTP code"),
        DifferenceField::Title => Some("Title"),
        DifferenceField::RedirectsTo => Some("Target"),
    }
}
