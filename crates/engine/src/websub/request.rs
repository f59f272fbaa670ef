//! One request to a hub, to subscribe or to unsubscribe.

use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use mannerly_fetch::{FetchEnd, Fetched, Purpose, Request, Response};
use mannerly_formats::websub as wire;
use mannerly_policy::websub::{Callback, HubMode, Subscription, SubscriptionEvent};
use mannerly_policy::{Note, Time, governor};
use mannerly_store::Result;
use mannerly_store::websub::{self, StoredSubscription};
use url::Url;

use crate::feeds::{FeedContext, FeedTransaction, hub};

/// Enough for a pace, and too little for a pause, which is waited out in the database.
const PATIENCE: Duration = Duration::from_secs(10);

/// What became of a request.
pub(super) struct HubOutcome {
    token: String,
    mode: HubMode,
    event: SubscriptionEvent,
    /// Until when the hub's other requests are to wait.
    pub postponed: Option<Time>,
}

pub(super) async fn send(
    context: &FeedContext,
    subscription: &Subscription,
) -> Result<Option<HubOutcome>> {
    let Subscription { offer, mode, callback: Some(callback), .. } = subscription else {
        return Ok(None);
    };
    let form = wire::request_form(*mode, &offer.topic, callback, context.config.websub.lease);
    let request = HubRequest { context, mode: *mode, callback, form: form.into() };
    let end = request.deliver(&offer.hub, subscription.keeps_to_tls(context.clock.now())).await?;

    let postponed = postponed_until(&end, context.clock.now() + context.config.websub.retry_wait);
    // A hub's path may repeat the feed's, with a reader's key in it.
    let hub = offer.hub.host_str();
    let event = failure(end).map_or(SubscriptionEvent::Accepted, |error| {
        tracing::info!(hub, mode = mode.as_ref(), %error, "a request to a hub failed");
        SubscriptionEvent::Failed(error)
    });
    Ok(Some(HubOutcome { postponed, ..request.outcome(event) }))
}

/// A subscription may have moved on meanwhile, and then the outcome is not about it.
pub(super) fn record(tx: &FeedTransaction, outcomes: Vec<HubOutcome>) -> Result<()> {
    let mut found = websub::by_tokens(tx, outcomes.iter().map(|outcome| &*outcome.token))?;
    for HubOutcome { token, mode, event, .. } in outcomes {
        let own = found.iter_mut().find(|StoredSubscription { subscription, .. }| {
            let callback = subscription.callback.as_ref();
            subscription.mode == mode && callback.is_some_and(|callback| callback.token() == token)
        });
        if let Some(stored) = own {
            hub::apply_event(tx, stored, event)?;
        }
    }
    Ok(())
}

struct HubRequest<'a> {
    context: &'a FeedContext,
    mode: HubMode,
    callback: &'a Callback,
    form: Bytes,
}

impl HubRequest<'_> {
    /// <https://www.w3.org/TR/websub/#subscriptions> has subscribers favour `https`.
    async fn deliver(&self, hub: &Url, keeps_to_tls: bool) -> Result<FetchEnd> {
        let mut secure = hub.clone();
        if hub.scheme() == "http" && hub.port().is_none() && secure.set_scheme("https").is_ok() {
            let end = self.post(secure).await?;
            let settled = match &end {
                FetchEnd::Answered(response) => response.head.status.is_success(),
                FetchEnd::RateLimited { .. } => true,
                FetchEnd::Failed(error) => error.is_disallowed(),
            };
            if settled || keeps_to_tls {
                return Ok(end);
            }
        }
        self.post(hub.clone()).await
    }

    /// A secret counts as exposed before it travels in the clear, also after a redirect.
    async fn post(&self, mut url: Url) -> Result<FetchEnd> {
        let guards_secret = self.mode == HubMode::Subscribe && !self.callback.exposed;
        if guards_secret && url.scheme() == "https" {
            let fetched = self.fetch(Request { tls_only: true, ..self.request(url) }).await;
            match redirect_in_the_clear(&fetched) {
                Some(target) => url = target,
                None => return Ok(fetched.end),
            }
        }
        if guards_secret {
            let exposing = self.outcome(SubscriptionEvent::Exposing);
            self.context.write(move |tx| record(tx, vec![exposing])).await?;
        }
        Ok(self.fetch(self.request(url)).await.end)
    }

    fn request(&self, url: Url) -> Request {
        Request::post(url, Purpose::WebSub, wire::FORM_TYPE, self.form.clone())
    }

    async fn fetch(&self, request: Request) -> Fetched {
        let feeds = self.context.config.feeds.limits();
        let limits = governor::RunLimits { attempts: 1, patience: PATIENCE, ..feeds };
        self.context.door.fetch(request, limits).await
    }

    fn outcome(&self, event: SubscriptionEvent) -> HubOutcome {
        let token = self.callback.token().to_owned();
        HubOutcome { token, mode: self.mode, event, postponed: None }
    }
}

/// Where a request that kept to TLS was told to go on. A 303 asks for no second POST.
fn redirect_in_the_clear(fetched: &Fetched) -> Option<Url> {
    let FetchEnd::Answered(Response { head, .. }) = &fetched.end else { return None };
    if head.status == StatusCode::SEE_OTHER { None } else { head.redirect(&fetched.url)?.ok() }
}

fn failure(end: FetchEnd) -> Option<Note> {
    match end {
        FetchEnd::Answered(Response { head, .. }) if head.status.is_success() => None,
        FetchEnd::Answered(Response { head, .. }) => {
            Some(Note::new("hub_status", format!("the hub answered {}", head.status)))
        }
        FetchEnd::RateLimited { .. } => {
            Some(Note::new("rate_limited", "the hub's site asked us to wait"))
        }
        FetchEnd::Failed(error) => Some(error.note()),
    }
}

/// Until when the hub's other requests would only end the same way.
fn postponed_until(end: &FetchEnd, soon: Time) -> Option<Time> {
    match end {
        FetchEnd::RateLimited { until, .. } => Some(until.unwrap_or(soon)),
        FetchEnd::Failed(error) if error.is_network() => Some(soon),
        _ => None,
    }
}
