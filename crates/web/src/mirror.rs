use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use mannerly_engine::feeds::Mirror;

use crate::extract::Path;
use crate::problem::{Problem, Result};

/// A stored feed as Atom
///
/// This is a feed's `mirror_url`. It answers 410 while the feed has no subscriber, and while its
/// publisher answers 410, has answered 404 for 3 days, or is opted out. With `.rss` at its end, it
/// is RSS, for podcast apps.
#[utoipa::path(get, path = "/mirror/{token}", tag = "posts", params(("token" = String, Path)),
    responses(
        (status = OK, description = "The feed",
            content((String = "application/atom+xml"), (String = "application/rss+xml"))),
        (status = NOT_MODIFIED, description = "If-None-Match has the current ETag")))]
pub async fn mirror(
    State(engine): State<Engine>,
    Path(token): Path<String>,
    headers: HeaderMap,
) -> Result<Response> {
    // The tag is weak, since retention can take old entries away under the same one.
    let validators =
        |edition| [(ETAG, format!("W/\"{edition}\"")), (CACHE_CONTROL, "no-cache".to_owned())];
    match engine.feeds.mirror(token, move |edition| client_has(&headers, edition)).await? {
        Mirror::Document { edition, format, body } => {
            // A browser that opens it runs nothing, and tells nobody its URL.
            let headers = [
                (CONTENT_TYPE, format.content_type()),
                (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
                (REFERRER_POLICY, "no-referrer"),
            ];
            Ok((validators(edition), headers, body).into_response())
        }
        Mirror::Unchanged { edition } => {
            Ok((StatusCode::NOT_MODIFIED, validators(edition)).into_response())
        }
        Mirror::Gone => {
            let detail = "this feed is no longer followed, or its publisher has withdrawn it";
            Err(Problem::new(StatusCode::GONE, "gone", detail))
        }
    }
}

/// <https://www.rfc-editor.org/rfc/rfc9110#section-13.1.2>
fn client_has(headers: &HeaderMap, edition: &str) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    let mut tags = lists.flat_map(|list| list.split(',')).map(str::trim);
    tags.any(|tag| tag == "*" || tag.trim_start_matches("W/").trim_matches('"') == edition)
}
