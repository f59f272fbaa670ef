//! One try at delivering one event.

use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use mannerly_fetch::{Purpose, Request};
use mannerly_formats::headers;
use mannerly_policy::identity::StableHash;
use mannerly_policy::{Note, Time, retry};
use mannerly_store::webhooks::Receiver;
use mannerly_store::webhooks::deliveries::Delivery;

use super::{Webhooks, signature};
use crate::events::Event;

pub(super) enum AttemptEnd {
    Delivered,
    /// The event was removed meanwhile.
    Obsolete,
    /// To be attempted again then, or never.
    Failed {
        retry: Option<Time>,
        /// The receiver's other events wait until then.
        pause_end: Time,
        error: Note,
    },
    /// The receiver wants no more.
    Gone(Note),
}

/// Gives the delivery back with any new failure counted.
pub(super) async fn attempt(
    webhooks: &Webhooks,
    receiver: &Receiver,
    delivery: Delivery,
    event: Option<Event>,
) -> (Delivery, AttemptEnd) {
    let Some(event) = event else { return (delivery, AttemptEnd::Obsolete) };
    let answer = webhooks.door.deliver(&request(receiver, &event, webhooks.clock.now())).await;
    let now = webhooks.clock.now();
    let (error, asked, pause) = match answer.map(|response| response.head) {
        Ok(head) if head.status.is_success() => return (delivery, AttemptEnd::Delivered),
        Ok(head) if head.status == StatusCode::GONE => {
            return (delivery, AttemptEnd::Gone(bad_status(head.status)));
        }
        Ok(head) => {
            let asked = headers::retry_after(&head.headers, now);
            (bad_status(head.status), asked, retry::pause_for(head.status.as_u16(), asked))
        }
        Err(error) => (error.note(), None, Duration::ZERO),
    };
    let failures = delivery.failures.and_one(now);
    let name = StableHash(delivery.webhook.0).and(delivery.position.0.to_le_bytes());
    let retry = webhooks.config.retries().next(name, failures, asked, now);
    (Delivery { failures, ..delivery }, AttemptEnd::Failed { retry, pause_end: now + pause, error })
}

fn request(receiver: &Receiver, event: &Event, now: Time) -> Request {
    // The event's time keeps ids apart when a database is begun anew.
    let id = format!("msg_{}_{}_{}", receiver.id, event.position, event.timestamp.unix_seconds());
    let body = Bytes::from(event.to_json());
    let signed = signature::headers(&receiver.secret, &id, now, &body);
    let mut request =
        Request::post(receiver.url.clone(), Purpose::Webhook, "application/json", body);
    request.headers.extend(signed);
    request
}

fn bad_status(status: StatusCode) -> Note {
    let hint = if status.is_redirection() { "; redirects are not followed" } else { "" };
    Note::new("http_status", format!("the receiver answered {status}{hint}"))
}
