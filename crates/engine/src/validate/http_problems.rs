//! Problems in how a feed is served, as against what it says.

use http::StatusCode;
use mannerly_fetch::{Head, Redirect};
use mannerly_formats::feed::{Document, FeedFormat, FeedProblem, Severity};
use mannerly_formats::headers::ContentType;
use mannerly_formats::text::excerpt;
use mannerly_policy::Note;
use mannerly_policy::websub::Links;

use super::Asker;

fn header_warning(code: &'static str, message: &str, remedy: &'static str) -> FeedProblem {
    FeedProblem::new(Severity::Warning, Note::new(code, message), "HTTP headers", remedy)
}

pub(super) fn no_validators() -> FeedProblem {
    let message =
        "There is no ETag or Last-Modified header, so each check downloads the whole feed.";
    let remedy = "Send one of them, and answer 304 while the feed is unchanged.";
    header_warning("no_validators", message, remedy)
}

/// `status` answered a request with the validators that the server had just sent.
pub(super) fn never_304(status: StatusCode) -> Option<FeedProblem> {
    let message = format!(
        "Asked again with its own ETag or Last-Modified, the server answered {status} and not 304."
    );
    let remedy = "Honour If-None-Match and If-Modified-Since, and change the ETag and \
                  Last-Modified only when the feed changes.";
    (status != StatusCode::NOT_MODIFIED).then(|| header_warning("never_304", &message, remedy))
}

pub(super) fn wrong_content_type(head: &Head, format: FeedFormat) -> Option<FeedProblem> {
    let (subtypes, remedy): (&[&str], _) = match format {
        FeedFormat::Rss => {
            (&["rss+xml", "rdf+xml", "xml"], "Send Content-Type: application/rss+xml.")
        }
        FeedFormat::Atom => (&["atom+xml", "xml"], "Send Content-Type: application/atom+xml."),
        FeedFormat::Json => (&["feed+json", "json"], "Send Content-Type: application/feed+json."),
    };
    let message = match ContentType::of(&head.headers).map(|found| found.media_type) {
        Some(found) if subtypes.contains(&found.rsplit('/').next()?) => return None,
        Some(found) => {
            format!("The content type is {}, but the feed is {format}.", excerpt(&found))
        }
        None => "The response has no content type.".to_owned(),
    };
    Some(header_warning("wrong_content_type", &message, remedy))
}

pub(super) fn redirect(redirect: &Redirect, asker: Asker) -> FeedProblem {
    let (status, to) = (redirect.status.as_u16(), asker.show(&redirect.to));
    let place = asker.show(&redirect.from);
    if redirect.is_permanent() {
        let note =
            Note::new("permanent_redirect", format!("A {status} redirect leads to {to} for good."));
        return FeedProblem::new(
            Severity::Info,
            note,
            place,
            "Link to the new address, and keep the redirect.",
        );
    }
    let message = format!("A temporary redirect ({status}) to {to} costs a request at each check.");
    let remedy = "If the feed has moved for good, answer 301 or 308.";
    FeedProblem::new(Severity::Warning, Note::new("temporary_redirect", message), place, remedy)
}

pub(super) fn found_through_page(page: String) -> FeedProblem {
    let message = "The address is a web page. This report is on the feed that it links to.";
    let note = Note::new("found_through_page", message);
    FeedProblem::new(Severity::Info, note, page, "Subscribe to either address.")
}

/// <https://www.w3.org/TR/websub/#discovery>
pub(super) fn hub_without_self(headers: &Links, document: &Document) -> Option<FeedProblem> {
    let has_hub = !headers.hubs.is_empty() || !document.hubs.is_empty();
    let has_self = headers.topic.is_some() || document.self_url.is_some();
    let message = "The feed names a hub but no self link, so it has no topic to subscribe to.";
    let remedy =
        "Add a link with rel=\"self\" (in JSON Feed, feed_url) that gives the feed's address.";
    (has_hub && !has_self).then(|| {
        FeedProblem::new(Severity::Warning, Note::new("hub_without_self", message), "feed", remedy)
    })
}
