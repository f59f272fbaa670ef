//! The service's figures for Prometheus. No label names a host, so the series are few and fixed.

use std::sync::atomic::AtomicU64;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use mannerly_engine::serve::{Backlog, Metrics, Service};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::{Metric, Registry};

pub const PATH: &str = "/metrics";

/// Metrics for Prometheus
#[utoipa::path(get, path = PATH, tag = "service",
    responses((status = OK, description = "The text format", body = String)))]
pub async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    let figures = service.metrics().await;
    let mut registry = Registry::with_prefix("mannerly");
    register_process(&mut registry, &figures);
    if let Some(backlog) = &figures.backlog {
        register_backlog(&mut registry, backlog);
    }
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).expect("memory takes every write");
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

fn register_process(
    registry: &mut Registry,
    Metrics { checks, sites, webhooks, backlog }: &Metrics,
) {
    let outcomes = checks.by_outcome().map(|(name, count)| (name.as_ref().to_owned(), count));
    registry.register("checks", "Feed checks and pushes", by_outcome(outcomes));
    let lateness = ConstCounter::new(checks.lateness.as_secs_f64());
    registry.register("check_lateness_seconds", "How late the checks began, in sum", lateness);
    registry.register("entries", "New entries", ConstCounter::new(checks.new_entries));
    registry.register("requests", "Requests to sites", ConstCounter::new(sites.requests));
    registry.register("refusals", "Requests that sites refused", ConstCounter::new(sites.refusals));
    registry.register("paused_sites", "Sites that are paused", ConstGauge::new(sites.paused));
    let tries = [
        ("delivered", webhooks.delivered),
        ("postponed", webhooks.postponed),
        ("abandoned", webhooks.abandoned),
    ];
    registry.register("webhook_requests", "Tries at delivering an event", by_outcome(tries));
    let up = ConstGauge::new(u64::from(backlog.is_some()));
    registry.register("database_up", "Whether the database answers", up);
}

fn register_backlog(registry: &mut Registry, backlog: &Backlog) {
    registry.register("feeds_due", "Feeds whose check is due", ConstGauge::new(backlog.feeds_due));
    let lateness = ConstGauge::new(backlog.lateness.as_secs_f64());
    registry.register("feed_lateness_seconds", "How late the latest due feed is", lateness);
    let depth = ConstGauge::new(backlog.undelivered);
    registry.register(
        "outbox_depth",
        "Events that the slowest webhook has not reached, and those in flight or awaiting a retry",
        depth,
    );
    let position = ConstGauge::new(backlog.latest_event.0);
    registry.register("outbox_position", "The id of the latest event", position);
}

fn by_outcome(counts: impl IntoIterator<Item = (impl Into<String>, u64)>) -> impl Metric {
    let family = Family::<[(&str, String); 1], Counter<u64, AtomicU64>>::default();
    for (outcome, count) in counts {
        family.get_or_create(&[("outcome", outcome.into())]).inc_by(count);
    }
    family
}
