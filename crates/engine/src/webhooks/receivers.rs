//! Adding, listing and removing the receivers of webhooks.

use std::sync::Arc;

use mannerly_fetch::{Clock, Door, random};
use mannerly_formats::urls;
use mannerly_policy::{Note, Time};
use mannerly_store::webhooks::{self, Receiver, backlog, deliveries};
use mannerly_store::{Store, Tx};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{WebhookId, WebhooksConfig, signature};
use crate::events::{EventKind, Outbox};
use crate::{Error, Result};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    #[schema(example = "https://reader.example/hooks/mannerly")]
    pub url: String,
    /// All of them, if none is named.
    pub types: Option<Vec<EventKind>>,
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    pub id: WebhookId,
    /// Without its credentials.
    pub url: Url,
    /// Empty for all.
    pub types: Vec<EventKind>,
    /// Only in the answer that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    pub created_at: Time,
    /// The receiver answered 410, and gets nothing more.
    pub disabled: bool,
    /// Events that it has yet to get: not sent yet, on their way, or waiting for another try.
    pub pending: u64,
    /// Of the last try, if it failed.
    pub error: Option<Note>,
}

impl Webhook {
    fn of(tx: &Tx, receiver: Receiver) -> mannerly_store::Result<Self> {
        let pending = if receiver.disabled {
            0
        } else {
            receiver.delivery_count + backlog::count(tx, &receiver)?
        };
        let Receiver { id, url, kinds, created_at, disabled, error, .. } = receiver;
        let url = urls::without_credentials(url);
        Ok(Self { id, url, types: kinds, secret: None, created_at, disabled, pending, error })
    }
}

/// The webhook requests of this process, by how they ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DeliveryCounts {
    pub delivered: u64,
    /// Failed, and to be tried again.
    pub postponed: u64,
    /// Failed for the last time.
    pub abandoned: u64,
}

#[derive(Clone)]
pub struct Webhooks {
    pub(crate) config: Arc<WebhooksConfig>,
    pub(crate) door: Door,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) outbox: Outbox,
    pub(crate) counts: Arc<Mutex<DeliveryCounts>>,
}

impl Webhooks {
    /// The receiver gets the events from now on.
    pub async fn add(&self, new: NewWebhook) -> Result<Webhook> {
        let url = urls::parse_typed_whole(&new.url)?;
        self.door.check(&url).map_err(|error| Error::Invalid(error.note()))?;
        let kinds = new.types.unwrap_or_default();
        let (secret, now) = (random::bytes::<32>(), self.clock.now());
        let add = move |tx: &Tx| Webhook::of(tx, webhooks::insert(tx, &url, &kinds, &secret, now)?);
        Ok(Webhook { secret: Some(signature::written(&secret)), ..self.store.write(add).await? })
    }

    pub async fn get(&self, id: WebhookId) -> Result<Webhook> {
        let read =
            move |tx: &Tx| webhooks::get(tx, id)?.map(|one| Webhook::of(tx, one)).transpose();
        self.store.read(read).await?.ok_or_else(|| no_such_webhook(id))
    }

    pub async fn list(&self, after: WebhookId, limit: usize) -> Result<Vec<Webhook>> {
        let read = self.store.read(move |tx| {
            webhooks::page(tx, after, limit)?.into_iter().map(|one| Webhook::of(tx, one)).collect()
        });
        Ok(read.await?)
    }

    pub async fn remove(&self, id: WebhookId) -> Result<()> {
        self.disable_and_clear(id).await?;
        let removed = self.store.write_own(move |tx| webhooks::remove(tx, id)).await?;
        if removed { Ok(()) } else { Err(no_such_webhook(id)) }
    }

    /// In steps, since a receiver that was down for days may have millions of deliveries.
    pub(super) async fn disable_and_clear(&self, id: WebhookId) -> mannerly_store::Result<()> {
        let step = move |tx: &Tx| {
            webhooks::disable(tx, id)?;
            deliveries::clear_some(tx, id)
        };
        while self.store.write_own(step).await? {}
        Ok(())
    }
}

fn no_such_webhook(id: WebhookId) -> Error {
    Error::NotFound(Note::new("no_such_webhook", format!("there is no webhook {id}")))
}
