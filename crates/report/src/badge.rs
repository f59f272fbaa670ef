//! The name and the colour of each state of a crawl, in reports and on the web pages.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::{
    ChangeKind, CrawlState, FindingChangeKind, PageStatus, Severity, Unchecked,
};

use self::Tone::{Bad, Calm, Good, Grave, Plain, Wait};

/// A class of the style sheet.
#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Calm,
    /// Nothing is known to be wrong, and nothing is settled.
    Wait,
    Bad,
    Grave,
    Plain,
}

#[derive(Clone, Copy, Template)]
#[template(ext = "html", source = r#"<span class="badge {{ tone }}">{{ label }}</span>"#)]
pub struct Badge {
    pub label: &'static str,
    pub tone: Tone,
}

impl HtmlSafe for Badge {}

pub trait HasBadge {
    fn label_and_tone(&self) -> (&'static str, Tone);

    fn badge(&self) -> Badge {
        let (label, tone) = self.label_and_tone();
        Badge { label, tone }
    }
}

impl HasBadge for PageStatus {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::Ok => ("OK", Good),
            Self::Redirect => ("Redirect", Calm),
            Self::NotFound => ("Not found", Bad),
            Self::Failed => ("Failed", Grave),
            Self::RateLimited => ("Rate limited", Wait),
            Self::Challenged => ("Challenged", Wait),
            Self::Disallowed => ("Disallowed", Plain),
            Self::Skipped => ("Skipped", Plain),
            Self::Pending => ("Pending", Plain),
        }
    }
}

impl HasBadge for CrawlState {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::Queued => ("Queued", Plain),
            Self::Running => ("Running", Calm),
            Self::Finished => ("Finished", Good),
            Self::GaveUp => ("Gave up", Wait),
            Self::Failed => ("Failed", Bad),
            Self::Interrupted => ("Interrupted", Wait),
            Self::Cancelled => ("Cancelled", Plain),
        }
    }
}

impl HasBadge for ChangeKind {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::New => ("New", Calm),
            Self::Reached => ("Reached", Plain),
            Self::Changed => ("Changed", Calm),
            Self::Fixed => ("Fixed", Good),
            Self::Broken => ("Broken", Grave),
            Self::Gone => ("Gone", Bad),
            Self::Unlinked => ("Unlinked", Plain),
            Self::NotReached => ("Not reached", Wait),
        }
    }
}

impl HasBadge for Severity {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::Error => ("Error", Bad),
            Self::Warning => ("Warning", Calm),
            Self::Unknown => ("Unverified", Wait),
        }
    }
}

impl HasBadge for FindingChangeKind {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::New => ("New", Grave),
            Self::Mended => ("Mended", Good),
        }
    }
}

impl HasBadge for Unchecked {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::RateLimited => PageStatus::RateLimited.label_and_tone(),
            Self::Challenged => PageStatus::Challenged.label_and_tone(),
            Self::Disallowed => PageStatus::Disallowed.label_and_tone(),
            Self::Skipped => PageStatus::Skipped.label_and_tone(),
            Self::Pending => PageStatus::Pending.label_and_tone(),
            Self::TimedOut => ("Timed out", Wait),
            Self::Inconclusive => ("Inconclusive", Wait),
        }
    }
}
