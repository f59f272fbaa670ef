//! The `/v1` routes. A handler's comment is its text in the OpenAPI document.

mod comparisons;
mod crawl_paths;
mod crawl_schedules;
mod crawls;
mod discovery;
mod entries;
mod events;
mod feeds;
mod findings;
mod nodes;
mod optouts;
mod readers;
mod reports;
mod sites;
mod subscriptions;
mod webhooks;

use axum::middleware::from_fn;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouterExt};
use utoipa_axum::routes;

pub use self::entries::EntryOrder;
use crate::app::App;
use crate::auth;

/// The handlers of one path are named together.
pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::default()
        .routes(routes!(readers::list_readers))
        .routes(routes!(readers::get_reader, readers::set_reader, readers::remove_reader))
        .routes(routes!(subscriptions::list_subscriptions, subscriptions::subscribe))
        .routes(routes!(
            subscriptions::get_subscription,
            subscriptions::change_subscription,
            subscriptions::unsubscribe
        ))
        .routes(routes!(subscriptions::list_folders))
        .routes(routes!(subscriptions::export_opml).layer(from_fn(auth::require_full_access)))
        .routes(routes!(subscriptions::list_subscribers))
        .routes(routes!(feeds::list_feeds))
        .routes(routes!(feeds::get_feed, feeds::change_feed, feeds::erase_feed))
        .routes(routes!(feeds::refresh_feed))
        .routes(routes!(readers::refresh_reader))
        .routes(routes!(discovery::discover_feeds))
        .routes(routes!(entries::list_entries))
        .routes(routes!(entries::get_entry))
        .routes(routes!(entries::list_entry_changes))
        .routes(routes!(events::stream_events))
        .routes(routes!(webhooks::list_webhooks, webhooks::add_webhook))
        .routes(routes!(webhooks::get_webhook, webhooks::remove_webhook))
        .routes(routes!(crawls::list_crawls, crawls::start_crawl))
        .routes(routes!(crawls::get_crawl, crawls::remove_crawl))
        .routes(routes!(crawls::cancel_crawl))
        .routes(routes!(crawls::resume_crawl))
        .routes(routes!(crawls::list_pages))
        .routes(routes!(crawls::list_links))
        .routes(routes!(findings::list_findings))
        .routes(routes!(reports::get_report))
        .routes(routes!(comparisons::list_changes))
        .routes(routes!(comparisons::list_finding_changes))
        .routes(routes!(comparisons::get_scores))
        .routes(routes!(crawl_schedules::list_crawl_schedules, crawl_schedules::add_crawl_schedule))
        .routes(routes!(
            crawl_schedules::get_crawl_schedule,
            crawl_schedules::change_crawl_schedule,
            crawl_schedules::remove_crawl_schedule
        ))
        .routes(routes!(sites::list_sites))
        .routes(routes!(sites::get_site, sites::set_site))
        .routes(routes!(optouts::list_optouts))
        .routes(routes!(optouts::add_optout, optouts::remove_optout))
        .routes(routes!(nodes::list_nodes))
}
