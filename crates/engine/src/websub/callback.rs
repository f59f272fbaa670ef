//! What hubs send to our callbacks.

use bytes::Bytes;
use data_encoding::HEXLOWER;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use mannerly_fetch::random;
use mannerly_formats::websub::{self as wire, Call};
use mannerly_formats::{text, urls};
use mannerly_policy::Note;
use mannerly_policy::websub::{Callback, Event, Mode, Subscription};
use mannerly_store as store;
use mannerly_store::feeds::Feed;
use mannerly_store::websub::{self, Stored};
use url::Url;

use crate::feeds::Planner;
use crate::{Engine, Error, Result};

/// `base` is the public URL, whose path ends in a slash.
pub(super) fn fresh_callback(base: &Url) -> Callback {
    let mut url = base.clone();
    url.set_path(&format!("{}websub/{}", base.path(), HEXLOWER.encode(&random::bytes::<20>())));
    Callback { url, secret: HEXLOWER.encode(&random::bytes::<32>()), exposed: false }
}

impl Engine {
    /// Takes the query of a hub's GET to a callback, and returns the body to answer with.
    pub async fn answer_hub(&self, token: String, query: &str) -> Result<String> {
        // Read first, so that a stranger's guess costs no write.
        self.subscription(token.clone()).await?;
        let call = Call::parse(query).ok_or_else(not_asked)?;
        let answer = self.change_feeds(move |planner| {
            let stored = websub::by_token(planner.tx, &token)?;
            stored.map_or(Ok(None), |stored| answer(planner, stored, call))
        });
        answer.await?.ok_or_else(not_asked)
    }

    /// Where a push to a callback goes. `None` if we have given the subscription up.
    pub async fn inbox(&self, token: String) -> Result<Option<Inbox>> {
        let (stored, feed) = self.subscription(token).await?;
        let Subscription { offer, callback, unreliable, .. } = stored.subscription;
        let (Some(feed), Some(callback)) = (feed, callback) else { return Ok(None) };
        let is_trusted = offer.is_for(&feed.url) && callback.vouches_for(&feed.url);
        Ok(Some(Inbox { engine: self.clone(), feed, callback, is_trusted, unreliable }))
    }

    /// With its feed, unless that has left it, is private or is opted out.
    async fn subscription(&self, token: String) -> Result<(Stored, Option<Feed>)> {
        let found = self.read_feeds(move |planner| {
            let Some(stored) = websub::by_token(planner.tx, &token)? else { return Ok(None) };
            let feed = match planner.feed_of(&stored)? {
                Some(feed) if feed.is_private() || planner.is_opted_out(&feed.url)? => None,
                feed => feed,
            };
            Ok(Some((stored, feed)))
        });
        let unknown = Note::new("no_such_subscription", "there is no subscription at this address");
        found.await?.ok_or(Error::NotFound(unknown))
    }
}

fn not_asked() -> Error {
    let message = "hub.mode, hub.topic and hub.challenge do not name something that was asked for";
    Error::NotFound(Note::new("not_asked", message))
}

fn answer(planner: &Planner, mut stored: Stored, call: Call) -> store::Result<Option<String>> {
    let own = stored.subscription.mode;
    let (mode, topic, event, body) = match call {
        Call::Verify { mode, topic, challenge, lease } => {
            (mode, topic, Event::Verified(lease), challenge)
        }
        Call::Deny { topic, reason } => (own, topic, Event::Denied(denial(reason)), String::new()),
    };
    // A hub may decode escapes that were not needed.
    let [named, asked] =
        [topic, stored.subscription.offer.topic.clone()].map(|url| urls::normalise(url, &[]));
    if !stored.subscription.agrees_to(mode) || named != asked {
        return Ok(None);
    }
    match own {
        Mode::Subscribe => planner.apply_and_reschedule(&mut stored, event)?,
        Mode::Unsubscribe => websub::remove(planner.tx, &stored)?,
    }
    Ok(Some(body))
}

fn denial(reason: Option<String>) -> Note {
    let reason = reason.map(|reason| format!(": {}", text::excerpt(&reason)));
    Note::new("denied", format!("the hub denied the subscription{}", reason.unwrap_or_default()))
}

/// The receiving end of one subscription.
pub struct Inbox {
    engine: Engine,
    feed: Feed,
    callback: Callback,
    /// A push may be stored. If not, it only causes a check.
    is_trusted: bool,
    unreliable: bool,
}

impl Inbox {
    /// Returns once the push's posts, or the check that it calls for, are stored.
    pub async fn receive(self, headers: HeaderMap, body: Bytes) -> Result<()> {
        let Self { engine, feed, callback, is_trusted, unreliable } = self;
        let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = content_type.map(str::to_owned);
        let (signed, secret) = (body.clone(), callback.secret.clone());
        if !engine.feeds().compute(move || wire::is_signed(&headers, &signed, &secret)).await {
            tracing::warn!(feed = feed.id.0, "ignored a push whose signature is wrong or missing");
            return Ok(());
        }
        let taken = is_trusted && engine.take_push(&feed, body, content_type).await?;
        if taken && !unreliable {
            return Ok(());
        }
        let event = if taken { Event::Pushed } else { Event::Notified };
        let recorded = engine.change_feeds(move |planner| {
            let stored = websub::by_token(planner.tx, callback.token())?;
            stored.map_or(Ok(()), |mut stored| planner.apply_and_reschedule(&mut stored, event))
        });
        Ok(recorded.await?)
    }
}
