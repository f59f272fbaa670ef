use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::readers::EntryFilter;
use mannerly_store::entries::{Entry, EntryId};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use crate::app::Routes;
use crate::extract::{Json, Path, Query, invalid_query};
use crate::paging::{List, Paging};
use crate::problem::Result;

pub fn routes() -> Routes {
    Routes::default().routes(routes!(list_entries)).routes(routes!(get_entry))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only those of this feed: its id or its URL.
    feed: Option<String>,
    /// Only those that have reached this reader, in that order. A feed's stored entries reach
    /// them when they subscribe to it.
    reader: Option<String>,
}

/// List entries in the order in which they were stored
///
/// A client that keeps `next` gets each entry exactly once. A cursor that cannot be resumed
/// without a loss gives 410.
#[utoipa::path(get, path = "/v1/entries", tag = "posts", params(Filter, Paging),
    responses((status = OK, description = "A page of entries", body = List<Entry>)))]
async fn list_entries(
    State(engine): State<Engine>,
    Query(Filter { feed, reader }): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Entry>>> {
    let feed = feed.as_deref().map(str::parse).transpose();
    let feed = feed.map_err(|error| invalid_query(format_args!("feed: {error}")))?;
    let filter = EntryFilter { feed, reader };
    paging
        .list(|after, limit| engine.entries.list(filter, after, limit), |entry| entry.cursor)
        .await
}

/// Show an entry
///
/// Its id holds through every move and merge of its feed.
#[utoipa::path(get, path = "/v1/entries/{id}", tag = "posts", params(("id" = i64, Path)),
    responses((status = OK, description = "The entry", body = Entry)))]
async fn get_entry(State(engine): State<Engine>, Path(id): Path<EntryId>) -> Result<Json<Entry>> {
    Ok(Json(engine.entries.get(id).await?))
}
