use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use mannerly_engine::Engine;
use mannerly_engine::feeds::{FeedChange, FeedFilter, FeedView};
use mannerly_store::feeds::FeedId;

use crate::app::App;
use crate::extract::{Json, Path, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

const REFRESH_TIMEOUT: Duration = Duration::from_secs(30);

/// List the feeds that have a subscriber
#[utoipa::path(get, path = "/v1/feeds", tag = "feeds", params(Paging),
    responses((status = OK, description = "A page of feeds", body = Paged<FeedView>)))]
pub async fn list_feeds(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FeedView>>> {
    let read = |after, limit| engine.feeds.list(FeedFilter::Followed, after, limit);
    paging.list(read, |feed| feed.id).await
}

/// Show a feed with its recent checks
///
/// The id of a feed that was merged gives the feed that it became.
#[utoipa::path(get, path = "/v1/feeds/{id}", tag = "feeds", params(("id" = i64, Path)),
    responses((status = OK, description = "The feed", body = FeedView)))]
pub async fn get_feed(
    State(engine): State<Engine>,
    Path(id): Path<FeedId>,
) -> Result<Json<FeedView>> {
    Ok(Json(engine.feeds.get(id.into()).await?))
}

/// Give a feed another URL, or a new mirror URL
///
/// If another feed is at the URL, the two merge, and the answer is that one.
#[utoipa::path(patch, path = "/v1/feeds/{id}", tag = "feeds", params(("id" = i64, Path)),
    request_body = FeedChange,
    responses((status = OK, description = "The feed", body = FeedView)))]
pub async fn change_feed(
    State(engine): State<Engine>,
    Path(id): Path<FeedId>,
    Json(change): Json<FeedChange>,
) -> Result<Json<FeedView>> {
    Ok(Json(engine.feeds.edit(id.into(), change).await?))
}

/// Erase a feed for all readers, with its entries and credentials
///
/// The id of a feed that was merged erases what is left of it, and spares the feed that it became.
#[utoipa::path(delete, path = "/v1/feeds/{id}", tag = "feeds", params(("id" = i64, Path)),
    responses((status = NO_CONTENT, description = "Erased")))]
pub async fn erase_feed(
    State(engine): State<Engine>,
    Path(id): Path<FeedId>,
) -> Result<StatusCode> {
    engine.feeds.erase(id.into()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Check a feed now
///
/// The check starts after the request. Such checks of one feed are a second apart, and the
/// refreshes that arrive meanwhile share the next. A feed that nobody follows gives 409.
#[utoipa::path(post, path = "/v1/feeds/{id}/refresh", tag = "feeds", params(("id" = i64, Path)),
    responses(
        (status = OK, description = "The feed after the check", body = FeedView),
        (status = ACCEPTED, description = "After 30 seconds the check is still to come", body = FeedView)))]
pub async fn refresh_feed(
    State(app): State<App>,
    Path(id): Path<FeedId>,
) -> Result<(StatusCode, Json<FeedView>)> {
    let engine = app.service.engine();
    let waiting = engine.scheduler.await_check(id.into(), REFRESH_TIMEOUT);
    let (feed, checked) = match app.stop.run_until_cancelled(waiting).await {
        Some(ended) => ended?,
        None => engine.scheduler.await_check(id.into(), Duration::ZERO).await?,
    };
    Ok((if checked { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(feed)))
}
