use mannerly_engine::crawl::{
    Crawl, Difference, DifferenceField, Finding, FindingChange, Page, PageChange, PageStatus,
    without_placeholder,
};
use mannerly_report::names::{place, subject};

use crate::output::{Row, or_dash};

impl Row for Crawl {
    const FIELDS: &[&str] = &[
        "id",
        "url",
        "state",
        "requests",
        "refusals",
        "seconds",
        "pages.ok",
        "pages.redirect",
        "pages.not_found",
        "pages.failed",
        "pages.rate_limited",
        "pages.challenged",
        "pages.disallowed",
        "pages.skipped",
        "pages.pending",
        "error.message",
        "created_at",
        "finished_at",
        "score",
        "findings.error",
        "findings.warning",
        "findings.unknown",
        "coverage.checked",
        "incomplete",
        "new_findings",
        "mended_findings",
        "folder",
    ];
    const HEADINGS: &[&str] =
        &["ID", "STARTED", "STATE", "SCORE", "ERRORS", "PAGES", "NOT REACHED", "URL"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.id.to_string(),
            self.created_at.to_string(),
            self.state.to_string(),
            or_dash(self.score.map(|score| format!("{score:.1}"))),
            or_dash(self.is_reviewed.then_some(self.findings.error)),
            self.pages.total().to_string(),
            self.pages.out_of_reach().to_string(),
            subject(self).to_owned(),
        ]
    }
}

impl Row for Page {
    const FIELDS: &[&str] = &[
        "url",
        "status",
        "http_status",
        "attempts",
        "error.message",
        "depth",
        "linked_from",
        "redirects_to",
        "content_type",
        "bytes",
        "title",
    ];
    const HEADINGS: &[&str] = &["STATUS", "HTTP", "URL", "LINKED FROM", "DETAIL"];

    fn cells(&self) -> Vec<String> {
        let detail = match (&self.error, &self.redirects_to) {
            // The status says it all.
            _ if matches!(self.status, PageStatus::RateLimited | PageStatus::Challenged) => None,
            (Some(error), _) => Some(error.message.clone()),
            (None, Some(target)) => Some(format!("to {target}")),
            (None, None) => self.title.clone(),
        };
        vec![
            self.status.to_string(),
            or_dash(self.http_status),
            without_placeholder(&self.url).to_owned(),
            or_dash(self.linked_from.as_deref().map(without_placeholder)),
            detail.unwrap_or_default(),
        ]
    }
}

impl Row for Finding {
    const FIELDS: &[&str] = Self::COLUMNS;
    const HEADINGS: &[&str] = &["SEVERITY", "CODE", "URL", "PAGE", "LINE", "SINCE", "DETAIL"];

    fn cells(&self) -> Vec<String> {
        let detail = match &self.text {
            Some(text) => format!("\"{text}\": {}", self.message),
            None => self.message.clone(),
        };
        vec![
            self.severity.to_string(),
            self.code.to_string(),
            self.shown_url().to_owned(),
            place(self),
            or_dash(self.line),
            self.since.to_string(),
            detail,
        ]
    }
}

impl Row for FindingChange {
    const FIELDS: &[&str] = &[
        "change",
        "code",
        "severity",
        "page",
        "line",
        "text",
        "url",
        "http_status",
        "message",
        "since",
        "file",
    ];
    const HEADINGS: &[&str] =
        &["CHANGE", "SEVERITY", "CODE", "URL", "PAGE", "LINE", "SINCE", "DETAIL"];

    fn cells(&self) -> Vec<String> {
        [vec![self.change.to_string()], self.finding.cells()].concat()
    }
}

impl Row for PageChange {
    const FIELDS: &[&str] = &["url", "change", "old_status", "new_status", "differences"];
    const HEADINGS: &[&str] = &["CHANGE", "WAS", "IS", "URL", "DETAIL"];

    fn cells(&self) -> Vec<String> {
        let Self { url, change, old_status, new_status, differences } = self;
        let mut details = Vec::new();
        for Difference { field, old, new } in differences {
            // The status has columns of its own.
            if *field != DifferenceField::Status {
                let old = or_dash(old.as_ref());
                let new = or_dash(new.as_ref());
                details.push(format!("{field}: {old} -> {new}"));
            }
        }
        vec![
            change.to_string(),
            or_dash(*old_status),
            or_dash(*new_status),
            without_placeholder(url).to_owned(),
            details.join("; "),
        ]
    }
}
