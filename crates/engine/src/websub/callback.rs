//! What hubs send to our callbacks.

use std::panic::AssertUnwindSafe;

use bytes::Bytes;
use data_encoding::HEXLOWER;
use futures_util::FutureExt;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use mannerly_fetch::random;
use mannerly_formats::websub::{self as wire, HubCall};
use mannerly_formats::{text, urls};
use mannerly_policy::Note;
use mannerly_policy::websub::{Callback, HubMode, SubscriptionEvent};
use mannerly_store::feeds::Feed;
use mannerly_store::{Result, websub};
use url::Url;

use super::subscription;
use crate::feeds::FeedTransaction;
use crate::feeds::check::Checker;

/// `base` is the public URL, whose path ends in a slash.
pub(super) fn fresh_callback(base: &Url) -> Callback {
    let mut url = base.clone();
    url.set_path(&format!("{}websub/{}", base.path(), HEXLOWER.encode(&random::bytes::<20>())));
    Callback { url, secret: HEXLOWER.encode(&random::bytes::<32>()), exposed: false }
}

/// The body to answer a hub's call with. `None` if we did not ask for what it names.
pub(super) fn answer(tx: &FeedTransaction, token: &str, call: HubCall) -> Result<Option<String>> {
    let Some(mut stored) = websub::by_token(tx, token)? else { return Ok(None) };
    let own = stored.subscription.mode;
    let (mode, topic, event, body) = match call {
        HubCall::Verify { mode, topic, challenge, lease } => {
            (mode, topic, SubscriptionEvent::Verified(lease), challenge)
        }
        HubCall::Deny { topic, reason } => {
            (own, topic, SubscriptionEvent::Denied(denial(reason)), String::new())
        }
    };
    // A hub may decode escapes that were not needed.
    let named = urls::normalise(topic, &[]);
    let asked = urls::normalise(stored.subscription.offer.topic.clone(), &[]);
    if !stored.subscription.agrees_to(mode) || named != asked {
        return Ok(None);
    }
    match own {
        HubMode::Subscribe => subscription::apply_and_reschedule(tx, &mut stored, event)?,
        HubMode::Unsubscribe => websub::remove(tx, &stored)?,
    }
    Ok(Some(body))
}

fn denial(reason: Option<String>) -> Note {
    let reason = reason.map(|reason| format!(": {}", text::excerpt(&reason)));
    Note::new("denied", format!("the hub denied the subscription{}", reason.unwrap_or_default()))
}

/// The receiving end of one subscription.
pub struct Inbox {
    pub(super) checker: Checker,
    pub(super) feed: Feed,
    pub(super) callback: Callback,
    /// A push may be stored. If not, it only causes a check.
    pub(super) is_trusted: bool,
    pub(super) unreliable: bool,
}

impl Inbox {
    /// Returns once the push's posts, or the check that it calls for, are stored.
    pub async fn receive(self, headers: HeaderMap, body: Bytes) -> crate::Result<()> {
        let Self { checker, feed, callback, is_trusted, unreliable } = self;
        let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = content_type.map(str::to_owned);
        let (signed, secret) = (body.clone(), callback.secret.clone());
        if !checker.intake.cpu.run(move || wire::is_signed(&headers, &signed, &secret)).await {
            tracing::warn!(feed = feed.id.0, "ignored a push whose signature is wrong or missing");
            return Ok(());
        }
        // A push that trips up a parser causes a check, which records the fault.
        let store = AssertUnwindSafe(checker.store_push(&feed, body, content_type)).catch_unwind();
        let is_stored = is_trusted && store.await.unwrap_or(Ok(false))?;
        if is_stored && !unreliable {
            return Ok(());
        }
        let event = if is_stored { SubscriptionEvent::Pushed } else { SubscriptionEvent::Notified };
        let recorded = checker.context.write_and_wake(move |tx| {
            let Some(mut stored) = websub::by_token(tx, callback.token())? else { return Ok(()) };
            subscription::apply_and_reschedule(tx, &mut stored, event)
        });
        Ok(recorded.await?)
    }
}
