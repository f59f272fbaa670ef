//! Which bodies a crawl reads.

use http::StatusCode;
use http::header::CONTENT_LENGTH;
use mannerly_fetch::Head;
use mannerly_formats::headers::ContentType;
use mannerly_formats::notice;
use mannerly_policy::crawl::TargetKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Html,
    Css,
    /// A few words of plain text or JSON have no links, but may be a rate limiter's notice.
    ShortText,
}

impl Content {
    /// `None` if the head tells all that the crawl needs of this kind of URL.
    pub fn of(head: &Head, kind: TargetKind) -> Option<Self> {
        if kind == TargetKind::Outside || !head.status.is_success() {
            return None;
        }
        let is_page = kind == TargetKind::Page;
        match ContentType::of(&head.headers) {
            None => is_page.then_some(Self::Html),
            Some(declared) if declared.is_html() => Some(Self::Html),
            Some(declared) if declared.is_css() => Some(Self::Css),
            Some(declared) => {
                (is_page && is_short_text(head, &declared)).then_some(Self::ShortText)
            }
        }
    }

    /// For [`Request::wants_body`](mannerly_fetch::Request::wants_body).
    pub fn is_wanted_of(kind: TargetKind) -> fn(&Head) -> bool {
        match kind {
            TargetKind::Page => |head| Self::of(head, TargetKind::Page).is_some(),
            TargetKind::Own => |head| Self::of(head, TargetKind::Own).is_some(),
            TargetKind::Outside => |_| false,
        }
    }
}

pub(super) fn content_length(head: &Head) -> Option<u64> {
    head.text(CONTENT_LENGTH)?.parse().ok()
}

fn is_short_text(head: &Head, declared: &ContentType) -> bool {
    head.status == StatusCode::OK
        && matches!(&*declared.media_type, "text/plain" | "application/json")
        && content_length(head).is_some_and(|length| length <= notice::MAX_BYTES as u64)
}
