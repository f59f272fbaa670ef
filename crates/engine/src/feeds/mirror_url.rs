//! Where a feed's mirror is: a path that only those who were told it can know.

use data_encoding::HEXLOWER;
use mannerly_fetch::random;
use mannerly_store::feeds::Feed;
use mannerly_store::feeds::settings::{self, SharedSetting};
use mannerly_store::{Result, Tx};
use url::Url;

/// Where the service listens unless it is told otherwise.
const DEFAULT_BASE: &str = "http://127.0.0.1:8480";

pub(super) fn set_base(tx: &Tx, base: &Url) -> Result<()> {
    settings::set(tx, SharedSetting::BaseUrl, base.as_str().trim_end_matches('/'))
}

pub(super) fn base(tx: &Tx) -> Result<String> {
    Ok(settings::get(tx, SharedSetting::BaseUrl)?.unwrap_or_else(|| DEFAULT_BASE.to_owned()))
}

pub(crate) fn new_secret() -> String {
    HEXLOWER.encode(&random::bytes::<16>())
}

/// The id in the token spares the store an index of secrets.
pub(super) fn of(base: &str, feed: &Feed) -> String {
    format!("{base}/mirror/{}-{}", feed.id, feed.mirror_secret)
}
