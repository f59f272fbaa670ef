//! The `/v1` routes. A handler's comment is its text in the OpenAPI document.

mod crawl_schedules;
mod crawls;
mod entries;
mod events;
mod feeds;
mod nodes;
mod optouts;
mod readers;
mod sites;
pub mod subscriptions;
mod webhooks;

use axum::http::StatusCode;

use crate::app::Routes;

pub fn routes() -> Routes {
    Routes::default()
        .merge(readers::routes())
        .merge(subscriptions::routes())
        .merge(feeds::routes())
        .merge(entries::routes())
        .merge(events::routes())
        .merge(webhooks::routes())
        .merge(crawls::routes())
        .merge(crawl_schedules::routes())
        .merge(sites::routes())
        .merge(optouts::routes())
        .merge(nodes::routes())
}

/// The status of a request that may have been made before.
fn created_if(new: bool) -> StatusCode {
    if new { StatusCode::CREATED } else { StatusCode::OK }
}
