use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::readers::EntryFilter;
use mannerly_store::entries::changes::LoggedChange;
use mannerly_store::entries::timeline::TimelineCursor;
use mannerly_store::entries::{Entry, EntryId};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::extract::{Json, Path, Query, invalid_query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EntriesQuery {
    /// Only those of this feed: its id or its URL.
    feed: Option<String>,
    /// Only those that have reached this reader, in that order. A feed's stored entries reach
    /// them when they subscribe to it.
    reader: Option<String>,
    /// Only those of the reader's feeds in this folder or beneath it.
    folder: Option<String>,
    order: Option<EntryOrder>,
}

/// `stored` is the default. `newest` goes by a post's time, and has cursors of its own.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryOrder {
    Stored,
    Newest,
}

/// List entries, as they were stored or newest first
///
/// In the stored order, a client that keeps `next` gets each entry exactly once, and a cursor that
/// cannot be resumed without a loss gives 410. Withdrawn entries are left out.
#[utoipa::path(get, path = "/v1/entries", tag = "posts", params(EntriesQuery, Paging),
    responses((status = OK, description = "A page of entries", body = Paged<Entry>)))]
pub async fn list_entries(
    State(engine): State<Engine>,
    Query(EntriesQuery { feed, reader, folder, order }): Query<EntriesQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Entry>>> {
    let feed = feed.as_deref().map(str::parse).transpose();
    let feed = feed.map_err(|error| invalid_query(format_args!("feed: {error}")))?;
    let folder = folder.as_deref().map(str::parse).transpose();
    let folder = folder.map_err(|error| invalid_query(format_args!("folder: {error}")))?;
    let filter = EntryFilter { feed, reader, folder };
    let entries = &engine.entries;
    match order.unwrap_or(EntryOrder::Stored) {
        EntryOrder::Stored => {
            paging
                .list(|after, limit| entries.list(filter, after, limit), |entry| entry.cursor)
                .await
        }
        EntryOrder::Newest => {
            paging
                .list(|after, limit| entries.timeline(filter, after, limit), TimelineCursor::of)
                .await
        }
    }
}

/// Follow a reader's change log
///
/// It has the posts that are new, edited or withdrawn, and a feed's stored posts when the reader
/// subscribes to it. A client that keeps `next` gets each change once. A cursor that cannot be
/// resumed without a loss gives 410.
#[utoipa::path(get, path = "/v1/readers/{name}/changes", tag = "posts",
    params(("name" = String, Path), Paging),
    responses((status = OK, description = "A page of changes", body = Paged<LoggedChange>)))]
pub async fn list_entry_changes(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<LoggedChange>>> {
    let read = |after, limit| engine.entries.changes(&name, after, limit);
    paging.list(read, |change| change.cursor).await
}

/// Show an entry
///
/// Its id holds through every move and merge of its feed.
#[utoipa::path(get, path = "/v1/entries/{id}", tag = "posts", params(("id" = i64, Path)),
    responses((status = OK, description = "The entry", body = Entry)))]
pub async fn get_entry(
    State(engine): State<Engine>,
    Path(id): Path<EntryId>,
) -> Result<Json<Entry>> {
    Ok(Json(engine.entries.get(id).await?))
}
