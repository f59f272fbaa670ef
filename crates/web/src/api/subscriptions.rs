use std::collections::BTreeMap;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::feeds::FeedView;
use mannerly_engine::readers::{Import, Privacy, SubscriptionChange};
use mannerly_formats::urls;
use mannerly_store::feeds::FeedId;
use mannerly_store::subscriptions::{FolderSize, Subscriber};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::extract::{Json, Path, Query, header, invalid_query, json_text};
use crate::opml;
use crate::paging::{Paged, Paging};
use crate::payload::Payload;
use crate::problem::Result;

/// For a feed that the reader already follows, a choice that is left out stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSubscription {
    /// A feed, or a web page that names one.
    #[schema(example = "https://blog.example/feed.xml")]
    url: String,
    /// Gives the reader a feed of their own, as for a URL with a key in it.
    #[serde(default)]
    private: bool,
    #[serde(default)]
    headers: Headers,
    /// The reader's own title, of up to 500 characters.
    title: Option<String>,
    /// All the folders that it is to be in: up to 100 paths such as `Tech/Rust`, of up to 500
    /// characters each. Within one name a slash is written `\/`.
    folders: Option<Vec<String>>,
    /// Whether each new entry's article is fetched from its page.
    full_text: Option<bool>,
    /// Whether the feed is checked as often as can be. The reader's plan has to allow it.
    boost: Option<bool>,
}

/// Sent to the URL's origin only, and never shown again. They make the feed private.
#[derive(Default, Deserialize, ToSchema)]
pub struct Headers(BTreeMap<String, String>);

/// The feed for a URL, or what became of a file.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Subscribed {
    Feed(Box<FeedView>),
    Import(Import),
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SubscriptionsQuery {
    /// Only those in this folder, or in one beneath it.
    folder: Option<String>,
}

/// List the feeds that a reader follows
#[utoipa::path(get, path = "/v1/readers/{name}/subscriptions", tag = "readers",
    params(("name" = String, Path), SubscriptionsQuery, Paging),
    responses((status = OK, description = "A page of feeds", body = Paged<FeedView>)))]
pub async fn list_subscriptions(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Query(SubscriptionsQuery { folder }): Query<SubscriptionsQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FeedView>>> {
    let folder = folder.as_deref().map(str::parse).transpose();
    let folder = folder.map_err(|error| invalid_query(format_args!("folder: {error}")))?;
    let read = |after, limit| engine.subscriptions.list(&name, folder, after, limit);
    paging.list(read, |feed| feed.id).await
}

/// Follow one feed, or all those of an OPML file
///
/// A new reader is created. The answer does not wait for a first check. For a feed that they
/// already follow, a file adds its folders, and gives its title only if they have none.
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
    let Json(NewSubscription { url, private, headers, title, folders, full_text, boost }) =
        Json::parse(&body)?;
    let url = urls::parse_typed(&url).map_err(mannerly_engine::Error::from)?;
    let headers: Vec<_> = headers.0.iter().map(|(name, value)| (&**name, &**value)).collect();
    let privacy = Privacy::new(private, &headers)?;
    let choices = SubscriptionChange { title: title.map(Some), folders, full_text, boost };
    let (feed, is_new) = engine.subscriptions.add_with(&name, url, privacy, choices).await?;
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

/// Show a feed with a reader's subscription to it
#[utoipa::path(get, path = "/v1/readers/{name}/subscriptions/{feed_id}", tag = "readers",
    params(("name" = String, Path), ("feed_id" = i64, Path)),
    responses((status = OK, description = "The feed", body = FeedView)))]
pub async fn get_subscription(
    State(engine): State<Engine>,
    Path((name, feed)): Path<(String, FeedId)>,
) -> Result<Json<FeedView>> {
    Ok(Json(engine.subscriptions.get(&name, feed.into()).await?))
}

/// Change a subscription's title, folders, full text or boost
#[utoipa::path(patch, path = "/v1/readers/{name}/subscriptions/{feed_id}", tag = "readers",
    params(("name" = String, Path), ("feed_id" = i64, Path)),
    request_body = SubscriptionChange,
    responses((status = OK, description = "The feed, with its new schedule", body = FeedView)))]
pub async fn change_subscription(
    State(engine): State<Engine>,
    Path((name, feed)): Path<(String, FeedId)>,
    Json(change): Json<SubscriptionChange>,
) -> Result<Json<FeedView>> {
    Ok(Json(engine.subscriptions.change(&name, feed.into(), change).await?))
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

/// List a reader's folders
///
/// A folder is there for as long as a feed is in it. One that holds only other folders shows in
/// their paths.
#[utoipa::path(get, path = "/v1/readers/{name}/folders", tag = "readers",
    params(("name" = String, Path), Paging),
    responses((status = OK, description = "A page of folders", body = Paged<FolderSize>)))]
pub async fn list_folders(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FolderSize>>> {
    let read = |after, limit| engine.subscriptions.folders(&name, after, limit);
    paging.list(read, |size| size.folder.clone()).await
}

/// Export a reader's feeds as OPML
///
/// The URLs keep their logins, so a read-only token gets 403.
#[utoipa::path(get, path = "/v1/readers/{name}/opml", tag = "readers",
    params(("name" = String, Path)),
    responses((status = OK, description = "The feeds, with their titles and folders",
        content((String = "text/x-opml")))))]
pub async fn export_opml(
    State(engine): State<Engine>,
    Path(name): Path<String>,
) -> Result<Response> {
    opml::download(&engine.subscriptions, &name).await
}

/// List the readers who follow a feed
///
/// The id of a feed that was merged gives those of the feed that it became.
#[utoipa::path(get, path = "/v1/feeds/{id}/subscribers", tag = "feeds",
    params(("id" = i64, Path), Paging),
    responses((status = OK, description = "A page of subscribers", body = Paged<Subscriber>)))]
pub async fn list_subscribers(
    State(engine): State<Engine>,
    Path(id): Path<FeedId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Subscriber>>> {
    let read = |after, limit| engine.subscriptions.subscribers(id.into(), after, limit);
    paging.list(read, |subscriber| subscriber.id).await
}
