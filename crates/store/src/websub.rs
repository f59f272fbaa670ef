//! Subscriptions to WebSub hubs.

use std::collections::HashMap;

use mannerly_policy::Time;
use mannerly_policy::identity::StableHash;
use mannerly_policy::websub::{Callback, HubMode, Subscription};
use url::{Position, Url};

use crate::feeds::FeedId;
use crate::sql::{FromRow, Params, Rows, SqlRow, id_type, params, text_column};
use crate::{Result, Tx};

id_type!(SubscriptionId);

id_type! {
    /// Stands for the server of a hub: its host and port.
    HubKey
}

impl HubKey {
    pub fn of(hub: &Url) -> Self {
        Self(StableHash::of(&hub[Position::BeforeHost..Position::AfterPort]).0)
    }
}

text_column!(HubMode);

#[derive(Debug, Clone, PartialEq)]
pub struct StoredSubscription {
    /// `None` until it is saved.
    pub id: Option<SubscriptionId>,
    /// `None` while it unsubscribes.
    pub feed: Option<FeedId>,
    /// The feed that it has left, while it unsubscribes.
    pub former_feed: Option<FeedId>,
    pub subscription: Subscription,
}

const SELECT: &str = "
    SELECT id, feed_id, former_feed_id, offer, callback, secret, exposed, due_at, mode, lease_end,
        denied, unreliable, attempts, error, notified
    FROM websub";

impl FromRow for StoredSubscription {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (id, feed, former_feed, offer) = row.take()?;
        let callback = match row.take()? {
            (Some(url), Some(secret), Some(exposed)) => Some(Callback { url, secret, exposed }),
            _ => None,
        };
        let due: Option<Time> = row.take()?;
        let subscription = Subscription {
            offer,
            callback,
            wanted: due.is_some(),
            next_request: due.unwrap_or(Time::UNIX_EPOCH),
            mode: row.take()?,
            lease_end: row.take()?,
            denied: row.take()?,
            unreliable: row.take()?,
            attempts: row.take()?,
            error: row.take()?,
            notified: row.take()?,
        };
        Ok(Self { id, feed, former_feed, subscription })
    }
}

pub fn of_feed(tx: &Tx, feed: FeedId) -> Result<Option<StoredSubscription>> {
    Ok(of_feeds(tx, [feed])?.remove(&feed))
}

pub fn of_feeds(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
) -> Result<HashMap<FeedId, StoredSubscription>> {
    let sql = format!("{SELECT} JOIN batch ON feed_id = wanted {}", tx.locking("websub"));
    let found = tx.all_for_rows::<StoredSubscription>("wanted", &sql, Rows::of(feeds))?;
    Ok(found.into_iter().filter_map(|stored| Some((stored.feed?, stored))).collect())
}

/// A write locks the feed first, as a check does, so that the two never wait for each other.
pub fn by_token(tx: &Tx, token: &str) -> Result<Option<StoredSubscription>> {
    if tx.has_row_locks() {
        let sql = "SELECT FROM feeds WHERE id = (SELECT feed_id FROM websub WHERE token = ?1)";
        tx.execute(&format!("{sql} {}", tx.locking("feeds")), params![token])?;
    }
    tx.optional(&format!("{SELECT} WHERE token = ?1 {}", tx.locking("websub")), params![token])
}

/// In any order.
pub fn by_tokens<'a>(
    tx: &Tx,
    tokens: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<StoredSubscription>> {
    let sql = format!("{SELECT} JOIN batch ON token = wanted {}", tx.locking("websub"));
    tx.all_for_rows("wanted", &sql, Rows::of(tokens))
}

/// The feeds that have a subscription, in the order of their ids.
pub fn feeds(tx: &Tx, after: FeedId, limit: usize) -> Result<Vec<(FeedId, Url)>> {
    let sql = "SELECT feed_id, (SELECT url FROM feeds WHERE feeds.id = feed_id) FROM websub
               WHERE feed_id > ?1 ORDER BY feed_id LIMIT ?2";
    tx.all(sql, params![after, limit])
}

/// The hubs that have a request due, and when the next request after `now` is.
pub fn due_hubs(tx: &Tx, now: Time) -> Result<(Vec<HubKey>, Option<Time>)> {
    Ok((
        // Given the bare column, SQLite would walk the whole index by hub to spare itself a sort.
        tx.all("SELECT DISTINCT hub_key + 0 FROM websub WHERE due_at <= ?1", params![now])?,
        tx.one("SELECT min(due_at) FROM websub WHERE due_at > ?1", params![now])?,
    ))
}

/// The longest due first.
pub fn due_at_hub(
    tx: &Tx,
    hub: HubKey,
    now: Time,
    limit: usize,
) -> Result<Vec<StoredSubscription>> {
    let sql = format!(
        "{SELECT} WHERE hub_key = ?1 AND due_at <= ?2 ORDER BY due_at LIMIT ?3 {}",
        tx.locking("websub")
    );
    tx.all(&sql, params![hub, now, limit])
}

/// Holds back every request to a hub that would be due before `until`.
pub fn postpone(tx: &Tx, hub: HubKey, until: Time) -> Result<()> {
    tx.execute(
        "UPDATE websub SET due_at = ?2 WHERE hub_key = ?1 AND due_at < ?2",
        params![hub, until],
    )
}

pub fn save(tx: &Tx, row: &StoredSubscription) -> Result<()> {
    const INSERT: &str = "INSERT INTO websub (feed_id, hub_key, token, offer, callback, secret,
             exposed, mode, lease_end, denied, unreliable, attempts, due_at, error, notified,
             former_feed_id)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)";
    const UPDATE: &str = "UPDATE websub SET feed_id = ?1, hub_key = ?2, token = ?3, offer = ?4,
             callback = ?5, secret = ?6, exposed = ?7, mode = ?8, lease_end = ?9, denied = ?10,
             unreliable = ?11, attempts = ?12, due_at = ?13, error = ?14, notified = ?15,
             former_feed_id = ?16
         WHERE id = ?17";

    let StoredSubscription { id, feed, former_feed, subscription: own } = row;
    let callback = own.callback.as_ref();
    let values: Params = params![
        feed,
        HubKey::of(&own.offer.hub),
        callback.map(Callback::token),
        own.offer,
        callback.map(|callback| &callback.url),
        callback.map(|callback| &callback.secret),
        callback.map(|callback| callback.exposed),
        own.mode,
        own.lease_end,
        own.denied,
        own.unreliable,
        own.attempts,
        own.request_due(),
        own.error,
        own.notified,
        former_feed,
        id,
    ];
    match id {
        Some(_) => tx.execute(UPDATE, values),
        None => tx.execute(INSERT, &values[..values.len() - 1]),
    }
}

pub fn remove(tx: &Tx, row: &StoredSubscription) -> Result<()> {
    tx.execute("DELETE FROM websub WHERE id = ?1", params![row.id])
}

/// The public URL of the service that ran last.
pub fn base_url(tx: &Tx) -> Result<Option<Url>> {
    tx.optional("SELECT url FROM websub_base", params![])
}

pub fn set_base_url(tx: &Tx, url: Option<&Url>) -> Result<()> {
    tx.execute("DELETE FROM websub_base", params![])?;
    if let Some(url) = url {
        tx.execute("INSERT INTO websub_base (url) VALUES (?1)", params![url])?;
    }
    Ok(())
}
