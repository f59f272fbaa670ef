use std::collections::BTreeMap;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use mannerly_engine::Engine;
use mannerly_engine::feeds::{FeedFilter, FeedView};
use mannerly_engine::readers::{Import, Privacy};
use mannerly_formats::urls;
use mannerly_store::feeds::FeedId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::extract::{Json, Path, Query, header, json_text};
use crate::paging::{Paged, Paging};
use crate::payload::Payload;
use crate::problem::Result;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSubscription {
    /// A feed, or a web page that names one.
    #[schema(example = "https://blog.example/feed.xml")]
    url: String,
    /// Gives the reader a feed of their own, as for a URL with a key in it.
    #[serde(default)]
    private: bool,
    /// Sent to the URL's origin only, and never shown again. They make the feed private.
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

/// The feed for a URL, or what became of a file.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Subscribed {
    Feed(Box<FeedView>),
    Import(Import),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SubscriptionChange {
    /// Whether the feed is checked as often as can be. The reader's plan has to allow it.
    boost: bool,
}

/// List the feeds that a reader follows
#[utoipa::path(get, path = "/v1/readers/{name}/subscriptions", tag = "readers",
    params(("name" = String, Path), Paging),
    responses((status = OK, description = "A page of feeds", body = Paged<FeedView>)))]
pub async fn list_subscriptions(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FeedView>>> {
    let filter = FeedFilter::FollowedBy(name);
    paging.list(|after, limit| engine.feeds.list(filter, after, limit), |feed| feed.id).await
}

/// Follow one feed, or all those of an OPML file
///
/// A new reader is created. The answer does not wait for a first check.
#[utoipa::path(post, path = "/v1/readers/{name}/subscriptions", tag = "readers",
    params(("name" = String, Path)),
    request_body(content((NewSubscription = "application/json"), (String = "text/x-opml"))),
    responses(
        (status = OK, description = "A file, or a feed that they followed", body = Subscribed),
        (status = CREATED, description = "A feed that is new to them", body = FeedView)))]
pub async fn subscribe(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    headers: HeaderMap,
    Payload(body): Payload,
) -> Result<(StatusCode, Json<Subscribed>)> {
    if !is_json(&headers, &body) {
        let import = engine.subscriptions.import_file(&name, body).await?;
        return Ok((StatusCode::OK, Json(Subscribed::Import(import))));
    }
    let Json(NewSubscription { url, private, headers }) = Json::parse(&body)?;
    let url = urls::parse_typed(&url).map_err(mannerly_engine::Error::from)?;
    let headers: Vec<_> = headers.iter().map(|(name, value)| (&**name, &**value)).collect();
    let privacy = Privacy::new(private, &headers)?;
    let (feed, is_new) = engine.subscriptions.add(&name, url, privacy).await?;
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, Json(Subscribed::Feed(Box::new(feed)))))
}

/// The body's start decides where it can, since clients label both kinds carelessly.
fn is_json(headers: &HeaderMap, body: &[u8]) -> bool {
    match json_text(body).first() {
        Some(b'<') => false,
        Some(b'{') | None => true,
        Some(_) => header(headers, CONTENT_TYPE).is_some_and(|label| label.contains("json")),
    }
}

/// Boost a feed, or end the boost
#[utoipa::path(patch, path = "/v1/readers/{name}/subscriptions/{feed_id}", tag = "readers",
    params(("name" = String, Path), ("feed_id" = i64, Path)),
    request_body = SubscriptionChange,
    responses((status = OK, description = "The feed, with its new schedule", body = FeedView)))]
pub async fn change_subscription(
    State(engine): State<Engine>,
    Path((name, feed)): Path<(String, FeedId)>,
    Json(change): Json<SubscriptionChange>,
) -> Result<Json<FeedView>> {
    Ok(Json(engine.subscriptions.set_boost(&name, feed.into(), change.boost).await?))
}

/// Stop following a feed
#[utoipa::path(delete, path = "/v1/readers/{name}/subscriptions/{feed_id}", tag = "readers",
    params(("name" = String, Path), ("feed_id" = i64, Path)),
    responses((status = NO_CONTENT, description = "No longer followed")))]
pub async fn unsubscribe(
    State(engine): State<Engine>,
    Path((name, feed)): Path<(String, FeedId)>,
) -> Result<StatusCode> {
    engine.subscriptions.remove(&name, feed.into()).await?;
    Ok(StatusCode::NO_CONTENT)
}
