//! [Server-sent events](https://html.spec.whatwg.org/multipage/server-sent-events.html).

use std::convert::Infallible;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use mannerly_engine::events::{Event, EventKind, EventStream, Position};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use crate::app::{App, Routes};
use crate::extract::{Query, comma_separated};
use crate::problem::{Problem, Result};

const LAST_EVENT_ID: &str = "last-event-id";

pub fn routes() -> Routes {
    Routes::default().routes(routes!(stream_events))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only these types of event, with commas between them.
    #[serde(default, deserialize_with = "comma_separated")]
    #[param(value_type = Option<String>, example = "entry.created,entry.updated")]
    types: Vec<EventKind>,
    /// Stands in for Last-Event-ID where that is not sent; 0 gives all that are kept.
    #[param(value_type = Option<i64>)]
    after: Option<Position>,
}

/// Follow the events
///
/// Each message has an id, the event's type as its name, and the event as its data. With no id to
/// resume from, the stream starts with the events to come. An id that cannot be resumed without a
/// loss gives 410.
#[utoipa::path(get, path = "/v1/events", tag = "posts",
    params(Filter, ("Last-Event-ID" = Option<i64>, Header, description = "Resume after this id")),
    responses((status = OK, description = "A stream with no end", body = String,
        content_type = "text/event-stream",
        headers(("Last-Event-ID" = i64, description = "The id after which the stream starts")))))]
async fn stream_events(
    State(App { service, stop, .. }): State<App>,
    Query(filter): Query<Filter>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let after = last_event_id(&headers)?.or(filter.after);
    let follower = service.engine().outbox.follow(after, filter.types).await?;
    // The second header keeps nginx from holding events back.
    let headers =
        [(LAST_EVENT_ID, follower.position().to_string()), ("x-accel-buffering", "no".to_owned())];
    let opening = stream::iter([sse::Event::default().comment("open")]);
    let messages = opening.chain(messages(follower)).take_until(stop.cancelled_owned());
    Ok((headers, Sse::new(messages.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new())))
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<Position>> {
    let given = headers.get(LAST_EVENT_ID).filter(|id| !id.is_empty());
    given.map(|id| String::from_utf8_lossy(id.as_bytes()).parse()).transpose().map_err(|_| {
        let detail = "Last-Event-ID is not the id of an event";
        Problem::new(StatusCode::BAD_REQUEST, "invalid_event_id", detail)
    })
}

/// Ends if the database fails or retention overtakes it. The client reconnects, and learns which.
fn messages(follower: EventStream) -> impl Stream<Item = sse::Event> {
    let batches = stream::unfold(follower, |mut follower| async {
        Some((stream::iter(follower.next().await.ok()?), follower))
    });
    batches.flatten().map(|event: Event| {
        let message = sse::Event::default().id(event.position.to_string());
        message.event(event.kind).data(event.to_json())
    })
}
