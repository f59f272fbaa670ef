//! Where a feed's mirror is: a path that only those who were told it can know.

use data_encoding::HEXLOWER;
use mannerly_fetch::random;
use mannerly_store::feeds::settings::{self, Setting};
use mannerly_store::feeds::{self, Feed, FeedId, erasure};
use mannerly_store::{Result, Tx};
use subtle::ConstantTimeEq;
use url::Url;

use crate::Engine;

/// Where the service listens unless it is told otherwise.
const DEFAULT_BASE: &str = "http://127.0.0.1:8480";

impl Engine {
    /// Tells every process where the service's public routes are, for each feed's `mirror_url`.
    pub async fn set_base_url(&self, base: &Url) -> crate::Result<()> {
        let base = base.as_str().trim_end_matches('/').to_owned();
        Ok(self.store().write(move |tx| settings::set(tx, Setting::BaseUrl, &base)).await?)
    }
}

pub(super) fn base_url(tx: &Tx) -> Result<String> {
    Ok(settings::get(tx, Setting::BaseUrl)?.unwrap_or_else(|| DEFAULT_BASE.to_owned()))
}

pub(super) fn new_secret() -> String {
    HEXLOWER.encode(&random::bytes::<16>())
}

/// The id in the token spares the store an index of secrets.
pub(super) fn url(base: &str, feed: &Feed) -> String {
    format!("{base}/mirror/{}-{}", feed.id, feed.mirror_secret)
}

/// What the last segment of a mirror's URL stands for.
pub(crate) enum Mirrored {
    /// It may be one that was merged.
    Feed(Box<Feed>),
    Erased,
    Nothing,
}

pub(crate) fn mirrored_feed(tx: &Tx, token: &str) -> Result<Mirrored> {
    let Some((Ok(id), given)) =
        token.split_once('-').map(|(id, rest)| (id.parse::<FeedId>(), rest))
    else {
        return Ok(Mirrored::Nothing);
    };
    Ok(match feeds::row(tx, id)? {
        Some(feed) if feed.mirror_secret.as_bytes().ct_eq(given.as_bytes()).into() => {
            Mirrored::Feed(Box::new(feed))
        }
        None if erasure::was_mirror(tx, id, given)? => Mirrored::Erased,
        _ => Mirrored::Nothing,
    })
}
