//! The name and the colour of each state of a feed.

use mannerly_engine::feeds::FeedView;
use mannerly_formats::feed::Severity;
use mannerly_policy::websub;
use mannerly_report::badge::Tone::{Bad, Calm, Good, Grave, Plain, Wait};
use mannerly_report::badge::{Badge, Tone};
use mannerly_store::checks::CheckOutcome;

pub trait HasFeedBadge {
    fn label_and_tone(&self) -> (&'static str, Tone);

    fn badge(&self) -> Badge {
        let (label, tone) = self.label_and_tone();
        Badge { label, tone }
    }
}

impl HasFeedBadge for CheckOutcome {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::Updated => ("Updated", Good),
            Self::Pushed => ("Pushed", Good),
            Self::NotModified => ("Not modified", Calm),
            Self::Unchanged => ("Unchanged", Plain),
            Self::Failed => ("Failed", Bad),
            Self::RateLimited => ("Rate limited", Wait),
            Self::Disallowed => ("Disallowed", Grave),
        }
    }
}

impl HasFeedBadge for Severity {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::Error => ("Error", Bad),
            Self::Warning => ("Warning", Wait),
            Self::Info => ("Tip", Calm),
        }
    }
}

impl HasFeedBadge for websub::WebSubState {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        match self {
            Self::None => ("None", Plain),
            Self::Pending => ("Pending", Wait),
            Self::Active => ("Active", Good),
            Self::Denied => ("Denied", Bad),
            Self::Unreliable => ("Unreliable", Wait),
        }
    }
}

impl HasFeedBadge for FeedView {
    fn label_and_tone(&self) -> (&'static str, Tone) {
        let has_reason = |code| self.schedule.reasons.iter().any(|reason| reason.code == code);
        if has_reason("opted_out") {
            ("Opted out", Plain)
        } else if self.schedule.interval_seconds.is_none() {
            ("Not checked", Plain)
        } else if self.failures > 0 {
            ("Failing", Bad)
        } else if self.last_error.is_some() {
            ("Blocked", Bad)
        } else if self.last_check.is_none() || has_reason("not_fetched") {
            ("New", Calm)
        } else if has_reason("quiet") || has_reason("dormant") {
            ("Quiet", Plain)
        } else {
            ("Active", Good)
        }
    }
}
