//! [Server-sent events](https://html.spec.whatwg.org/multipage/server-sent-events.html).

use std::convert::Infallible;

use async_stream::stream;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::StreamExt;
use mannerly_engine::events::{EventKind, EventPosition};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::app::App;
use crate::extract::{Query, comma_separated};
use crate::problem::{Problem, Result};

const LAST_EVENT_ID: &str = "last-event-id";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventsQuery {
    /// Only these types of event, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "entry.created,entry.updated")]
    types: Vec<EventKind>,
    /// Stands in for Last-Event-ID where that is not sent; 0 gives all that are kept.
    #[param(value_type = Option<i64>)]
    after: Option<EventPosition>,
}

/// Follow the events
///
/// Each message has an id, the event's type as its name, and the event as its data. With no id to
/// resume from, the stream starts with the events to come. An id that cannot be resumed without a
/// loss gives 410.
#[utoipa::path(get, path = "/v1/events", tag = "posts",
    params(EventsQuery, ("Last-Event-ID" = Option<i64>, Header, description = "Resume after this id")),
    responses((status = OK, description = "A stream with no end", body = String,
        content_type = "text/event-stream",
        headers(("Last-Event-ID" = i64, description = "The id after which the stream starts")))))]
pub async fn stream_events(
    State(App { service, stop, .. }): State<App>,
    Query(query): Query<EventsQuery>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let after = last_event_id(&headers)?.or(query.after);
    let mut follower = service.engine().outbox.follow(after, query.types).await?;
    // The second header keeps nginx from holding events back.
    let headers =
        [(LAST_EVENT_ID, follower.position().to_string()), ("x-accel-buffering", "no".to_owned())];
    let messages = stream! {
        yield sse::Event::default().comment("open");
        // If the database fails or retention overtakes us, the client reconnects and learns which.
        while let Ok(events) = follower.next().await {
            for event in events {
                let message = sse::Event::default().id(event.position.to_string());
                yield message.event(event.kind).data(event.to_json());
            }
        }
    };
    let messages = messages.take_until(stop.cancelled_owned());
    Ok((headers, Sse::new(messages.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new())))
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<EventPosition>> {
    let id = headers.get(LAST_EVENT_ID).filter(|id| !id.is_empty());
    let Some(id) = id else { return Ok(None) };
    String::from_utf8_lossy(id.as_bytes()).parse().map(Some).map_err(|_| {
        let detail = "Last-Event-ID is not the id of an event";
        Problem::new(StatusCode::BAD_REQUEST, "invalid_event_id", detail)
    })
}
